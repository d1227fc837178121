package e2e

import (
	"testing"

	"github.com/pulwark/pulwark/test/sample"
)

func TestARunDeploysOnlyToItsOwnAndAllowedNamespaces(t *testing.T) {
	c, admin := shared.Enter(t)
	allowed, elsewhere := c.Namespace(t), c.Namespace(t)
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {profile: restricted, rules: {target-namespace: {parameters: {allowed: ["+allowed+"]}}}}"))
	admin.Apply(sample.Stack("api")).OK(t)
	own, near := declare("own", sample.ConfigMap("own")), declare("near", sample.ConfigMap("near", sample.In(allowed)))

	app := deploy(t, c.StackRun(t, admin.Namespace, "api"), own, near)
	if got := admin.In(allowed).Get(t, "configmaps/near").GetAnnotations()["pulwark.dev/stack"]; got != admin.Namespace+"/api" {
		t.Errorf("want the object marked with its Stack, got %q", got)
	}

	app.edit(t, own, near, declare("far", sample.ConfigMap("far", sample.In(elsewhere))))
	app.Run("preview").Refused(t, "target-namespace").Says(t, elsewhere)
}

func TestARunCannotDeleteWhatAnotherLiveStackCreated(t *testing.T) {
	c, admin := shared.Enter(t)
	admin.Apply(sample.Join(sample.Stack("first"), sample.Stack("second"))).OK(t)
	settings := declare("settings", sample.ConfigMap("settings"))
	deploy(t, c.StackRun(t, admin.Namespace, "first"), settings)
	// Server-side apply lets a second stack take over an object that exists.
	second := deploy(t, c.StackRun(t, admin.Namespace, "second"), settings)

	second.Run("destroy", "--yes", "--skip-preview").Refused(t, "foreign-object")
	admin.Intact(t, "configmaps/settings")

	admin.Delete("stacks.pulumi.com/first").OK(t)
	second.Run("destroy", "--yes", "--skip-preview").OK(t)
}

func TestADisposableStacksDestroyFinishesClaimsIncluded(t *testing.T) {
	c, admin := shared.Enter(t)
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {profile: restricted}"))
	admin.Apply(sample.Stack("review", sample.Armed, sample.Finalizer)).OK(t)
	app := deploy(t, c.StackRun(t, admin.Namespace, "review"), declare("data", sample.Claim("data")))
	admin.Bind(t, "data")
	app.Run("destroy", "--yes", "--skip-preview").Refused(t, "protected-delete")

	tenant := c.Tenant(t, admin.Namespace)
	tenant.Patch("stacks.pulumi.com/review", sample.Disposable).OK(t)
	tenant.Delete("stacks.pulumi.com/review").OK(t)
	app.Run("destroy", "--yes", "--skip-preview").OK(t)
	admin.AwaitGone(t, "persistentvolumeclaims/data")
}
