package integration

import (
	"fmt"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

func TestOrdinaryWorkNeverReachesTheWebhookAndGoesOnWithoutIt(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	c.NeedsControllers(t)
	webhook := c.MustInstall(t, cluster.Release{})
	admin := c.Admin.In(c.Namespace(t))
	admin.Apply(sample.ConfigMap("keys", sample.Protected)).OK(t)
	admin.Apply(sample.Join(sample.Deployment("pulumis"), sample.Claim("up"), sample.Claim("down")), cluster.AsPulumi).OK(t)
	calls := func() float64 {
		metrics, err := webhook.Metrics(t.Context())
		cluster.Must(t, err)
		return metrics.Sum("pulwark_requests_total")
	}
	work := func(name string, replicas int) {
		t.Helper()
		admin.Kubectl("create", "namespace", name).OK(t)
		admin.Kubectl("create", "secret", "generic", name, "--from-literal=key=value").OK(t)
		admin.KubectlWith(sample.Join(sample.ConfigMap(name), sample.StatefulSet(name)), "apply", "-f", "-").OK(t)
		admin.Bind(t, "data-"+name+"-0")
		admin.Kubectl("label", "configmap", name, "team=storefront").OK(t)
		admin.Kubectl("delete", "--cascade=foreground", "secret/"+name, "configmap/"+name, "statefulset/"+name, "pvc/data-"+name+"-0").OK(t)
		// Controllers, and an autoscaler, write to Pulumi's objects too.
		admin.Bind(t, name)
		admin.Kubectl("scale", "deployment", "pulumis", fmt.Sprint("--replicas=", replicas)).OK(t)
		admin.Kubectl("wait", "deployment/pulumis", fmt.Sprint("--for=jsonpath={.status.replicas}=", replicas)).OK(t)
	}

	before := calls()
	work("up", 3)
	if made := calls() - before; made != 0 {
		t.Errorf("ordinary work made %g calls to the webhook", made)
	}
	admin.Delete(keys).Refused(t, "protected-delete")
	if calls() == before {
		t.Error("the counter missed a call")
	}

	webhook.Kill()
	work("down", 2)
	admin.Delete(keys).Refused(t).Says(t, "failed calling webhook")
	admin.Apply(sample.Stack("api")).Refused(t).Says(t, "failed calling webhook")
	c.BreakGlass(t).In(admin.Namespace).Delete(keys).OK(t)
}
