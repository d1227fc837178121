package integration

import (
	"errors"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

const dataClaim = "persistentvolumeclaims/data"

func TestPulumisBoundClaimIsGuardedWhicheverWayPulumiWroteIt(t *testing.T) {
	for manager, guarded := range map[string]bool{
		"pulumi-kubernetes-0a1b2c3d":     true,
		"pulumi-kubernetes":              true,
		"pulumi-resource-kubernetes":     true,
		"pulumi-resource-kubernetes.exe": true,
		"pulumi-kubernetes-operator":     false,
		"kubectl":                        false,
	} {
		t.Run(manager, func(t *testing.T) {
			c, admin := shared.Enter(t)
			// Past the webhook, the claim gets no mark, like one from before Pulwark came.
			c.BreakGlass(t).In(admin.Namespace).Apply(sample.Claim("data"), client.FieldOwner(manager)).OK(t)
			admin.Bind(t, "data")
			if guarded {
				refusal := admin.Delete(dataClaim).Refused(t, "protected-delete")
				admin.Shell(refusal.PrintedCommand(t)).OK(t)
			}
			admin.Delete(dataClaim).OK(t)
		})
	}
}

func TestAProtectedNamespaceCoversDataWhateverItsOwnLabelSays(t *testing.T) {
	_, admin := shared.Enter(t, protectedNamespace)
	admin.Apply(sample.Join(sample.Claim("data", sample.Disposable), sample.Claim("plain"), sample.ConfigMap("settings"))).OK(t)
	admin.Bind(t, "data")
	admin.Bind(t, "plain")

	admin.Delete(dataClaim).Refused(t, "protected-delete")
	admin.Delete("persistentvolumeclaims/plain").Refused(t, "protected-delete")
	admin.Patch("namespaces/"+admin.Namespace, sample.Unlabelled).Refused(t, "protect-label")
	admin.Delete("configmaps/settings").OK(t)
}

func TestAProtectedObjectSurvivesItsOwner(t *testing.T) {
	c, admin := shared.Enter(t)
	c.NeedsControllers(t)
	_, webhook := shared.Get(t)
	admin.Apply(sample.ConfigMap("owner")).OK(t)
	owner := sample.Owner(admin.OwnedBy(t, "configmaps/owner"))
	kept := cluster.UniqueName("kept")
	admin.Apply(sample.Join(sample.ConfigMap(kept, owner, sample.Protected), sample.ConfigMap("collected", owner))).OK(t)

	admin.Delete("configmaps/owner").OK(t)
	admin.AwaitGone(t, "configmaps/collected")
	awaitLog(t, webhook, kept, "generic-garbage-collector", "protected-delete")
	admin.Intact(t, "configmaps/"+kept)
}

func TestAStatefulSetIsGuardedOnlyWhenItsClaimsWouldGoWithIt(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.Join(
		sample.StatefulSet("keeps"),
		sample.StatefulSet("takes", "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}"),
	), cluster.AsPulumi).OK(t)
	admin.Bind(t, "data-keeps-0")
	admin.Bind(t, "data-takes-0")

	admin.Delete("statefulsets.apps/keeps").OK(t)
	admin.Delete("statefulsets.apps/takes").Refused(t, "protected-delete")
	admin.Kubectl("delete", "statefulset", "takes", "--cascade=orphan").OK(t)
	admin.Intact(t, "persistentvolumeclaims/data-keeps-0", "persistentvolumeclaims/data-takes-0")
}

func TestAPodsOwnClaimGoesWithIt(t *testing.T) {
	c, admin := shared.Enter(t, protectedNamespace)
	c.NeedsControllers(t)
	pod := sample.Object("v1", "Pod", "build", fmt.Sprintf(`spec: {containers: [{name: app, image: app}],
  volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {spec: %s}}}]}`, sample.ClaimSpec))
	// A pod is refused until its namespace has the default account.
	cluster.Eventually(t, func() error { return admin.Apply(pod, cluster.AsPulumi).Err() })
	admin.Bind(t, "build-scratch")

	admin.Delete("pods/build", client.PropagationPolicy(metav1.DeletePropagationForeground)).OK(t)
	admin.AwaitGone(t, "persistentvolumeclaims/build-scratch")
	admin.AwaitGone(t, "pods/build")
}

func TestOnlyAnExceptionChangesOurMarks(t *testing.T) {
	_, admin := shared.Enter(t)
	managed := func() error {
		if admin.Get(t, "configmaps/settings").GetLabels()["pulwark.dev/managed"] != "true" {
			return errors.New("the object is not marked as managed")
		}
		return nil
	}
	const unmark = "metadata: {labels: {pulwark.dev/managed: null}}"
	admin.Apply(sample.ConfigMap("settings"), cluster.AsPulumi).OK(t)
	admin.Patch("configmaps/settings", unmark).OK(t)
	cluster.Must(t, managed())

	admin.Pulwark("allow", "configmap/settings", "-n", admin.Namespace, "--rule", "mark-managed", "--reason", "Helm takes over").OK(t)
	admin.Patch("configmaps/settings", unmark).OK(t)
	if managed() == nil {
		t.Error("the mark stayed in spite of the Exception")
	}
}

func TestAProtectedVolumeDoesNotGoWithItsClaim(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.Claim("data", sample.Disposable)).OK(t)
	volume := "persistentvolumes/" + admin.Bind(t, "data")
	admin.Patch(volume, "{metadata: {labels: {pulwark.dev/protect: 'true'}}, spec: {persistentVolumeReclaimPolicy: Delete}}").Warned(t, "protect-label")

	admin.Delete(dataClaim).Refused(t, "protected-delete").Says(t, "PersistentVolume with it")
	admin.Delete("namespaces/"+admin.Namespace).Refused(t, "cascade-delete")

	admin.Patch(volume, "spec: {persistentVolumeReclaimPolicy: Retain}").OK(t)
	admin.Delete(dataClaim).OK(t)
}
