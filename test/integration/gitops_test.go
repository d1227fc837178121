package integration

import (
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

func TestAnArmedStackIsRenamedAsTheGitOpsGuideSays(t *testing.T) {
	_, admin := shared.Enter(t)
	old, renamed := sample.Stack("api", sample.Armed), sample.Stack("orders", "spec: {stack: api}")
	admin.Apply(old).OK(t)
	checkAgainst := func(old string) cluster.Result {
		live := admin.Kubectl("get", "namespaces,stacks.pulumi.com,pvc", "-o", "yaml", "--show-managed-fields").OK(t).Stdout
		return admin.Pulwark("check", "-n", admin.Namespace, "--inventory", tempFile(t, "live.yaml", live),
			"--old", tempFile(t, "old.yaml", old), tempFile(t, "new.yaml", renamed))
	}

	checkAgainst(old).Exits(t, 1).Says(t, "stack-destroy", "duplicate-stack")
	checkAgainst(sample.Stack("api")).Exits(t, 1).Says(t, "stack-destroy") // disarmed in Git, but not synced
	admin.Delete(apiStack).Refused(t, "stack-destroy")

	admin.Patch(apiStack, "spec: {destroyOnFinalize: false}").OK(t)
	checkAgainst(sample.Stack("api")).OK(t)
	admin.Apply(renamed).Refused(t, "duplicate-stack")
	admin.Delete(apiStack).OK(t)
	awaitOutput(t, func() cluster.Result {
		return admin.Kubectl("get", "events", "--field-selector", "source=pulwark,reason=PolicyDenied")
	}, "stack-destroy")
	cluster.Eventually(t, func() error { return admin.Apply(sample.Merge(renamed, sample.Armed)).Err() })
}

func TestAShortLivedEnvironmentIsTornDownAsTheGitOpsGuideSays(t *testing.T) {
	_, admin := shared.Enter(t, disposableNamespace)
	namespace := "namespaces/" + admin.Namespace
	admin.Apply(sample.Stack("api", sample.Armed, sample.Finalizer)).Warned(t)

	admin.Delete(namespace).Refused(t, "cascade-delete")
	admin.Kubectl("delete", "stacks.pulumi.com", "--all", "--wait=false").OK(t)
	admin.Delete(namespace).Refused(t, "cascade-delete")
	admin.Patch(apiStack, "metadata: {finalizers: null}").OK(t) // as the operator does after the destroy
	admin.Delete(namespace).OK(t)
}
