package resilience

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
)

const hookKinds = "validatingwebhookconfiguration,mutatingwebhookconfiguration"

const gatekeeperFiles = `
policyFiles:
  template.yaml: |
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: nostacks}
    spec:
      crd: {spec: {names: {kind: NoStacks}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        rego: |
          package nostacks
          violation[{"msg": "no more"}] { input.review.kind.kind == "Stack" }
  constraint.yaml: "{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NoStacks, metadata: {name: frozen}}"
`

func tryLeaky(c *cluster.Cluster) cluster.Result {
	return c.Admin.Apply(stack("leaky", "leaky", leaky), client.DryRunAll)
}

func TestAReleaseLivesItsWholeLifeUnderHelm(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	const quick = "shutdownDelaySeconds: 0\n"
	webhook := c.MustInstall(t, cluster.Release{Values: quick})
	system := c.Admin.In(cluster.ReleaseNamespace)
	c.Admin.Apply("apiVersion: pulwark.dev/v1alpha1\nkind: Policy\nmetadata: {name: mine}\nspec: {priority: 1}").OK(t)
	upgrade := func(t *testing.T, values string) {
		t.Helper()
		cluster.Must(t, webhook.Upgrade(t.Context(), quick+values))
	}
	step := func(promise string, test func(*testing.T)) {
		if !t.Run(promise, test) {
			t.FailNow()
		}
	}

	step("an upgrade that changes nothing leaves the certificate and the hooks alone", func(t *testing.T) {
		versions := func() string {
			return system.Kubectl("get", "secret/"+ownSecret, "validatingwebhookconfiguration/pulwark", "mutatingwebhookconfiguration/pulwark",
				"--output=jsonpath={.items[*].data.tls\\.crt} {.items[*].metadata.generation}").OK(t).Stdout
		}
		before := versions()
		upgrade(t, "")
		if versions() != before {
			t.Error("the upgrade rewrote them")
		}
		tryLeaky(c).Refused(t, "secret-ref")
	})

	step("an upgrade takes back a Secret that Pulwark had to make again", func(t *testing.T) {
		system.Delete("secret/" + ownSecret).OK(t)
		var issued string
		certificate := func() string {
			return system.Kubectl("get", "secret", ownSecret, "--output=jsonpath={.data.tls\\.crt}").Stdout
		}
		cluster.Eventually(t, func() error {
			issued = certificate()
			return unless(issued != "", "there is no new certificate")
		})
		upgrade(t, "")
		if certificate() != issued {
			t.Error("the upgrade rewrote the certificate")
		}
	})

	step("an upgrade brings new values and the chart's CRDs, even while the webhook is down", func(t *testing.T) {
		const crd = "customresourcedefinition/policies.pulwark.dev"
		c.Admin.Patch(crd, "spec: {names: {categories: null}}").OK(t)
		webhook.Kill()
		upgrade(t, `
maxMode: warn
read: [{apiGroups: [""], resources: [nodes]}]
rules: {secret-ref: off, cross-namespace-ref: {mode: off}}
modules: {late.rego: "package acme.late\ndeny contains \"too late\" if true"}`)
		if cluster.Field(c.Admin.Get(t, crd), "spec", "names", "categories") == "" {
			t.Error("the CRD did not follow the chart")
		}
		_, err := webhook.AddReplica(t.Context())
		cluster.Must(t, err)
		cluster.Eventually(t, func() error { return tryLeaky(c).Err() })
		tryLeaky(c).Warned(t, "late")
		c.Admin.Kubectl("auth", "can-i", asPulwark, "list", "nodes").OK(t)
	})

	step("the values bring Gatekeeper's rules to admission and to an audit", func(t *testing.T) {
		c.Admin.Apply(stack("stored", "stored", "")).OK(t)
		upgrade(t, gatekeeperFiles)
		cluster.Eventually(t, func() error { return c.Admin.Apply(stack("new", "new", ""), client.DryRunAll).RefusedBy("frozen") })
		c.Admin.Pulwark("audit").Exits(t, 1).Says(t, "default/stored", "[frozen]")
	})

	step("the pod of helm test passes only while the hooks answer", func(t *testing.T) {
		test := helmTest(t, c)
		cluster.Eventually(t, func() error { return test().Err() })
		webhook.Kill()
		test().Exits(t, 1).Says(t, "failed calling webhook")

		// The emergency switch-off, as the notes print it.
		notes := strings.Split(strings.TrimSpace(c.Admin.Helm("get", "notes", cluster.ReleaseName, "-n", cluster.ReleaseNamespace).OK(t).Stdout), "\n")
		c.Admin.Shell(notes[len(notes)-1]).OK(t)
		cluster.Eventually(t, func() error { return tryLeaky(c).Err() })
		test().Exits(t, 1).Says(t, "pulwark.dev/managed")
		c.Admin.Pulwark("audit").Says(t, "its hooks are not")
	})

	step("an upgrade undoes the switch-off, and can move to a given Secret", func(t *testing.T) {
		putCertificate(t, c, "given", 24*time.Hour)
		upgrade(t, "certificate: {mode: secret, secretName: given}")
		_, err := webhook.Launch(t.Context())
		cluster.Must(t, err)
		cluster.Must(t, webhook.AwaitServing(t.Context()))
		awaitServed(t, c, webhook, "given")
		tryLeaky(c).Refused(t, "secret-ref")
	})

	step("uninstalling leaves no hook, and keeps the users' Policies", func(t *testing.T) {
		c.Admin.Helm("uninstall", cluster.ReleaseName, "-n", cluster.ReleaseNamespace).OK(t)
		webhook.Close()
		left := system.Kubectl("get", hookKinds+",clusterrole,clusterrolebinding,priorityclass,secret,deployment,service",
			"--selector=app.kubernetes.io/name=pulwark", "--output=name").OK(t).Stdout
		if left != "" {
			t.Errorf("left behind:\n%s", left)
		}
		system.AwaitGone(t, "secret/"+ownSecret)
		cluster.Eventually(t, func() error { return tryLeaky(c).Err() })
		c.Admin.Intact(t, "policies.pulwark.dev/mine")
	})

	step("installing again adopts the CRDs that were kept", func(t *testing.T) {
		c.MustInstall(t, cluster.Release{})
		tryLeaky(c).Refused(t, "secret-ref")
	})
}

// helmTest plays Helm and the kubelet for the chart's test: it stores the hooks, and returns a function
// that runs the pod's command under the pod's account.
func helmTest(t *testing.T, c *cluster.Cluster) func() cluster.Result {
	t.Helper()
	hooks := c.Admin.Helm("get", "hooks", cluster.ReleaseName, "-n", cluster.ReleaseNamespace).OK(t).Stdout
	c.Admin.Apply(hooks).OK(t)
	objects, err := cluster.Objects(hooks)
	cluster.Must(t, err)
	pod := pick[corev1.Pod](t, objects, "Pod", cluster.ReleaseName+"-test")
	account, err := c.ServiceAccount(t.Context(), pod.Namespace, pod.Spec.ServiceAccountName, "")
	cluster.Must(t, err)
	return func() cluster.Result { return account.Kubectl(pod.Spec.Containers[0].Args...) }
}

func TestTheRenderedChartAppliesInAnyOrder(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	c.Admin.Kubectl("create", "namespace", cluster.ReleaseNamespace).OK(t)
	objects := render(t, fmt.Sprintf("webhook: {port: %d}", cluster.FreePort()), "--skip-tests")
	rand.New(rand.NewPCG(8, 1)).Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	isHook := func(object *unstructured.Unstructured) bool {
		return strings.HasSuffix(object.GetKind(), "WebhookConfiguration")
	}
	hooks := slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool { return !isHook(object) })

	// No order is worse than this one: the hooks are in force, with nothing behind them, before all else.
	c.Admin.KubectlWith(list(t, hooks), "apply", "-f", "-").OK(t)
	cluster.Eventually(t, func() error { return unless(tryLeaky(c).Cause != nil, "the hooks are not in force") })
	c.Admin.KubectlWith(list(t, objects), "apply", "-f", "-").OK(t)

	webhook, err := c.RunWebhook(t.Context(), cluster.ReleaseNamespace, 1)
	cluster.Must(t, err)
	tryLeaky(c).Refused(t, "secret-ref")

	// Replacing the hooks drops the caBundle, which applying them does not.
	c.Admin.KubectlWith(list(t, objects), "apply", "-f", "-").OK(t)
	tryLeaky(c).Refused(t, "secret-ref")
	c.Admin.KubectlWith(list(t, hooks), "replace", "--force", "-f", "-").OK(t)
	cluster.Must(t, webhook.AwaitServing(t.Context()))

	// Removal too works with the hooks going last.
	webhook.Close()
	c.Admin.KubectlWith(list(t, append(slices.DeleteFunc(objects, isHook), hooks...)), "delete", "--wait=false", "-f", "-").OK(t)
	cluster.Eventually(t, func() error { return tryLeaky(c).Err() })
}

func list(t *testing.T, objects []*unstructured.Unstructured) string {
	t.Helper()
	text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	cluster.Must(t, err)
	return string(text)
}
