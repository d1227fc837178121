package integration

import (
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

const keys = "configmaps/keys"

func keysIn(namespace string) string {
	return "{kind: ConfigMap, namespace: " + namespace + ", name: keys}"
}

func TestAllowOpensOneObjectToOneRuleAtOnceAndLeavesATrail(t *testing.T) {
	_, admin := shared.Enter(t)
	_, webhook := shared.Get(t)
	admin.Apply(sample.Join(sample.ConfigMap("keys", sample.Protected), sample.ConfigMap("keys-2", sample.Protected))).OK(t)
	allow := []string{"allow", "configmap/keys", "-n", admin.Namespace, "--rule", "protected-delete"}
	admin.Pulwark(allow...).Exits(t, 2).Says(t, "reason")
	allow = append(allow, "--reason", "moved to the vault")
	admin.Pulwark(append(allow, "--dry-run")...).OK(t).Says(t, "kind: Exception")
	admin.Delete(keys).Refused(t, "protected-delete")

	admin.Pulwark(allow...).OK(t)
	admin.Delete("configmaps/keys-2").Refused(t, "protected-delete")
	admin.Patch(keys, sample.Unlabelled).Refused(t, "protect-label")
	admin.Delete(keys).OK(t)

	admin.Kubectl("get", "exceptions.pulwark.dev").OK(t).Says(t, admin.Namespace, "admin", "moved to the vault")
	awaitLog(t, webhook, admin.Namespace, "protected-delete", "except")
	awaitOutput(t, events(admin), "Exception")
}

func TestAnExceptionsAuthorCannotBeForged(t *testing.T) {
	c, admin := shared.Enter(t)
	const forged = "metadata: {annotations: {pulwark.dev/author: someone-else}}"
	name := "exceptions.pulwark.dev/" + admin.Namespace
	wantAuthor := func(want string) {
		t.Helper()
		if got := admin.Get(t, name).GetAnnotations()["pulwark.dev/author"]; got != want {
			t.Errorf("want the author %q, got %q", want, got)
		}
	}

	admin.Apply(sample.Exception(admin.Namespace, keysIn(admin.Namespace), forged)).OK(t)
	wantAuthor("admin")
	admin.Patch(name, forged).OK(t)
	wantAuthor("admin")
	c.As(t, "second-admin", "system:masters").Patch(name, sample.Expires(time.Now().Add(2*time.Hour))).OK(t)
	wantAuthor("second-admin")
}

func TestAnExceptionNeedsAReasonAndANearExpiry(t *testing.T) {
	_, admin := shared.Enter(t)
	const day = 24 * time.Hour
	try := func(change string) cluster.Result {
		return admin.Apply(sample.Exception(admin.Namespace, keysIn(admin.Namespace), change), client.DryRunAll)
	}
	try("spec: {reason: null}").Refused(t).Says(t, "spec.reason")
	try("spec: {reason: ' '}").Refused(t).Says(t, "spec.reason")
	try("spec: {expiresAt: null}").Refused(t).Says(t, "spec.expiresAt")
	try(sample.Expires(time.Now().Add(31*day))).Refused(t).Says(t, "spec.expiresAt")
	try(sample.Expires(time.Now().Add(29 * day))).OK(t)
}

func TestAnExceptionStopsWorkingTheMomentItExpires(t *testing.T) {
	c, admin := shared.Enter(t)
	admin.Apply(sample.ConfigMap("keys", sample.Protected)).OK(t)
	admin.Apply(sample.Exception(admin.Namespace, keysIn(admin.Namespace))).OK(t)
	admin.Delete(keys, client.DryRunAll).OK(t)

	c.BreakGlass(t).Patch("exceptions.pulwark.dev/"+admin.Namespace, sample.Expires(time.Now())).OK(t)
	admin.Delete(keys).Refused(t, "protected-delete")
}

func TestALongExpiredExceptionIsClearedAway(t *testing.T) {
	c, admin := shared.Enter(t)
	c.BreakGlass(t).Apply(sample.Exception(admin.Namespace, keysIn(admin.Namespace), sample.Expires(time.Now().AddDate(-1, 0, 0)))).OK(t)
	admin.AwaitGone(t, "exceptions.pulwark.dev/"+admin.Namespace)
}
