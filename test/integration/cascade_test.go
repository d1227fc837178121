package integration

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

func TestANamespaceWithAnyArmedStackIsNotDeleted(t *testing.T) {
	for name, change := range map[string]string{"guarded": "{}", "disposable": sample.Disposable} {
		t.Run(name, func(t *testing.T) {
			_, admin := shared.Enter(t)
			namespace := "namespaces/" + admin.Namespace
			admin.Apply(sample.Stack("api", sample.Armed, change)).OK(t)
			admin.Delete(namespace).Refused(t, "cascade-delete").Says(t, "api")

			admin.Patch(apiStack, "spec: {destroyOnFinalize: false}").OK(t)
			admin.Delete(namespace).OK(t)
		})
	}
	t.Run("terminating", func(t *testing.T) {
		_, admin := shared.Enter(t, disposableNamespace)
		admin.Apply(sample.Stack("api", sample.Armed, sample.Finalizer)).OK(t)
		admin.Delete(apiStack).OK(t)
		admin.Delete("namespaces/"+admin.Namespace).Refused(t, "cascade-delete")
	})
}

func TestANamespaceNamesWhatItWouldTakeAndOnceAllowedGoesCompletely(t *testing.T) {
	_, admin := shared.Enter(t)
	namespace := "namespaces/" + admin.Namespace
	admin.Apply(sample.Join(sample.Claim("data"), sample.ConfigMap("keys", sample.Protected)), cluster.AsPulumi).OK(t)
	admin.Bind(t, "data")

	refusal := admin.Delete(namespace).Refused(t, "cascade-delete").Says(t, "data", "keys")
	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	admin.Delete(namespace).OK(t)
	admin.AwaitGone(t, namespace)
}

func TestANamespaceOfOtherPeoplesDataIsNoConcernOfOurs(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.StatefulSet("db")).OK(t)
	admin.Bind(t, "data-db-0")
	admin.Delete("namespaces/" + admin.Namespace).Warned(t)
	admin.AwaitGone(t, "namespaces/"+admin.Namespace)
}

func TestTheOperatorsCRDsMayComeLateButNotGoOverAGuardedStack(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{NoOperator: true})
	c.MustInstall(t, cluster.Release{})
	admin := c.Admin.In(c.Namespace(t))
	admin.Delete("namespaces/"+admin.Namespace, client.DryRunAll).OK(t)

	cluster.Must(t, c.InstallOperator(t.Context()))
	admin.Apply(sample.Stack("api", sample.Armed)).Warned(t, "destroy-on-finalize")
	cluster.Eventually(t, func() error {
		return admin.Apply(sample.Stack("twin", "spec: {stack: api}"), client.DryRunAll).RefusedBy("duplicate-stack")
	})

	const crd = "customresourcedefinitions.apiextensions.k8s.io/stacks.pulumi.com"
	admin.Delete(crd).Refused(t, "cascade-delete").Says(t, admin.Namespace+"/api")
	admin.Patch(apiStack, "spec: {destroyOnFinalize: false}").OK(t)
	admin.Delete(crd).OK(t)
	admin.AwaitGone(t, crd)
	admin.Delete("namespaces/" + admin.Namespace).OK(t)
}
