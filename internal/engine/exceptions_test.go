package engine_test

import (
	"testing"
	"time"

	"github.com/pulwark/pulwark/internal/document"
)

func exception(t *testing.T, spec string, left time.Duration) document.Object {
	t.Helper()
	return object(t, `{apiVersion: pulwark.dev/v1alpha1, kind: Exception, metadata: {name: mine}, spec: {reason: r, `+spec+`}}`).
		WithText(time.Now().Add(left).Format(time.RFC3339), "spec", "expiresAt")
}

const protectedClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Bound}, metadata: {name: orders-0a1b2c3d, namespace: shop,
  labels: {pulwark.dev/protect: "true"}, annotations: {pulumi.com/autonamed: "true"}}}`

func TestAnExceptionCoversWhatItNamesAndNothingElse(t *testing.T) {
	claim := object(t, protectedClaim)
	replacement := claim.WithText("orders-99999999", "metadata", "name").With(nil, "status")
	for spec, covers := range map[string]bool{
		`subjects: [{kind: PersistentVolumeClaim, namespace: shop, name: orders-0a1b2c3d}]`:         true,
		`subjects: [{kind: persistentvolumeclaims, namespace: "s*", name: "orders-0???????"}]`:      true,
		`subjects: [{kind: Namespace, name: shop}], rules: [protected-delete]`:                      true,
		`subjects: [{kind: Namespace, name: shop}], rules: [stack-destroy]`:                         false,
		`subjects: [{kind: PersistentVolumeClaim, name: orders-0a1b2c3d}]`:                          false,
		`subjects: [{kind: PersistentVolumeClaim, namespace: shop, name: orders}]`:                  false,
		`subjects: [{kind: PersistentVolumeClaim.acme.io, namespace: shop, name: orders-0a1b2c3d}]`: false,
		`subjects: [{urn: "*"}]`: false,
	} {
		open := exception(t, spec, time.Hour)
		for _, verdict := range []struct{ next, old document.Object }{{none, claim}, {replacement, none}} {
			got := judge(t, load(t), verdict.next, verdict.old, claim, open)
			if got.Denied() == covers || covers && got.Excepted[0].ExceptedBy != "mine" {
				t.Errorf("%s: got %+v", spec, got)
			}
		}
	}
}

func TestAnExpiredExceptionCoversNothing(t *testing.T) {
	expired := exception(t, `subjects: [{kind: "*", namespace: "*", name: "*"}]`, -time.Second)
	expect(t, judge(t, load(t), none, object(t, protectedClaim), expired), "deny protected-delete")
}

func TestANamespacesExceptionCoversOnlyDeletesInIt(t *testing.T) {
	open := exception(t, `subjects: [{kind: Namespace, name: shop}]`, time.Hour)
	expect(t, judge(t, load(t), stack(t, "secrets: {a: b}"), none, open), "deny plaintext-secret")
}

func TestNoRuleHoldsUpTheCleanupOfANamespace(t *testing.T) {
	rules := load(t, module("p", "# METADATA\n# custom: {match: [{resources: ['*'], operations: [DELETE]}]}\npackage acme.mine\n"+`deny contains "no"`))
	namespace := object(t, `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	expect(t, judge(t, rules, none, object(t, protectedClaim), namespace), "deny mine", "deny protected-delete")
	expect(t, judge(t, rules, none, object(t, protectedClaim), namespace.WithText("2027-01-01T00:00:00Z", "metadata", "deletionTimestamp")))
}
