package integration

import (
	"net/http"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/sample"
)

func TestAnArmedStackIsDeletedOnlyAfterThePrintedCommand(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.KubectlWith(sample.Stack("api", sample.Armed), "apply", "-f", "-").Warned(t, "destroy-on-finalize")

	admin.Delete(apiStack).Refused(t, "stack-destroy").Exits(t, http.StatusBadRequest)
	admin.Kubectl("delete", "--raw", "/apis/pulumi.com/v1/namespaces/"+admin.Namespace+"/stacks").Refused(t, "stack-destroy").Says(t, "/api")
	refusal := admin.Kubectl("delete", "stack", "api").Refused(t, "stack-destroy").Says(t, "spec.destroyOnFinalize", "DESTROY")
	admin.Intact(t, apiStack)

	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	admin.Delete(apiStack).OK(t)
}

func TestADisarmedStackIsDeletedAtOnce(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.Stack("api", sample.Armed)).OK(t)
	admin.Patch(apiStack, "spec: {destroyOnFinalize: false}").Warned(t)
	admin.Delete(apiStack).Warned(t)
}

func TestAStackIsNotArmedInANamespaceProtectedAMomentAgo(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.Stack("api")).OK(t)

	admin.Patch("namespaces/"+admin.Namespace, sample.Protected).OK(t)
	admin.Apply(sample.Stack("web", sample.Armed)).Refused(t, "destroy-on-finalize")
	admin.Apply(sample.Stack("web", sample.Armed, sample.Disposable)).Refused(t, "destroy-on-finalize")
	admin.Patch(apiStack, sample.Armed).Refused(t, "destroy-on-finalize")
	admin.Apply(sample.Stack("web")).Warned(t)
}

func TestATerminatingStackIsNotArmedAfterTheFact(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.Stack("api", sample.Finalizer)).OK(t)
	admin.Delete(apiStack).OK(t)
	admin.Patch(apiStack, sample.Armed).Refused(t, "destroy-on-finalize")
}

func TestOnlyAnAdmittedDeleteLeadsToADestroy(t *testing.T) {
	c, admin := shared.Enter(t)
	operator := c.Operator.In(admin.Namespace)
	admin.Apply(sample.Stack("api", sample.Armed, sample.Finalizer)).OK(t)
	destroy := sample.Update("api", "spec: {type: destroy}", sample.Owner(admin.OwnedBy(t, apiStack)))
	operator.Apply(destroy).Refused(t, "stack-destroy")

	admin.Pulwark("allow", "stack/api", "-n", admin.Namespace, "--reason", "retired", "--rule", "stack-destroy").OK(t)
	admin.Delete(apiStack).OK(t)
	operator.Apply(destroy).OK(t)

	const finalized = "metadata: {finalizers: null}"
	operator.Patch(apiStack, finalized, client.DryRunAll).Warned(t, "stack-orphan")
	operator.PatchStatus(apiStack, "status: {lastUpdate: {type: destroy, state: succeeded, generation: 2}}").OK(t)
	operator.Patch(apiStack, finalized).Warned(t)
	admin.AwaitGone(t, apiStack)
}

func TestADeployedStackIsRetargetedOnlyOnPurpose(t *testing.T) {
	c, admin := shared.Enter(t)
	admin.Apply(sample.Stack("api")).OK(t)
	admin.Patch(apiStack, "spec: {stack: staging}").OK(t)
	c.Operator.In(admin.Namespace).PatchStatus(apiStack, succeeded).OK(t)

	admin.Patch(apiStack, "spec: {backend: 'https://api.pulumi.com/'}").OK(t)
	refusal := admin.Patch(apiStack, "spec: {stack: prod}").Refused(t, "stack-retarget").Says(t, "spec.stack")
	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	admin.Patch(apiStack, "spec: {stack: other}").Refused(t, "stack-retarget")
	admin.Patch(apiStack, "spec: {stack: prod}").OK(t)
}
