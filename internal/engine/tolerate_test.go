package engine_test

import (
	"testing"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

func TestAnOldFaultIsToleratedButCannotGetWorse(t *testing.T) {
	env := func(variables string) string { return "workspaceTemplate: {spec: {env: [" + variables + "]}}" }
	const leak, other = "{name: DB_PASSWORD, value: hunter2}", "{name: REGION, value: eu}"
	for name, test := range map[string]struct {
		old, next string
		want      []string
	}{
		"unchanged":         {env(leak), env(leak) + ", refresh: true", []string{"warn plaintext-secret"}},
		"moved in its list": {env(leak), env(other + "," + leak), []string{"warn plaintext-secret"}},
		"repaired":          {env(leak), env(other), nil},
		"another value":     {env(leak), env("{name: DB_PASSWORD, value: hunter3}"), []string{"deny plaintext-secret"}},
		"a second copy":     {env(leak), env(leak + "," + leak), []string{"deny plaintext-secret", "warn plaintext-secret"}},
		"a new fault":       {env(leak), env(leak) + ", secrets: {a: b}", []string{"deny plaintext-secret", "warn plaintext-secret"}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, judge(t, load(t), stack(t, test.next), stack(t, test.old)), test.want...)
		})
	}
}

func TestTheOperatorDroppingFalseChangesNothing(t *testing.T) {
	expect(t, judge(t, load(t, module("p", requireRefresh)), stack(t, ""), stack(t, "refresh: false")), "warn require-refresh")
}

func TestAFindingWithNoFieldIsToleratedOnlyWhileTheSpecStands(t *testing.T) {
	rules, old := load(t, module("p", "package acme.mine\n"+`deny contains "no"`)), stack(t, "shallow: false")
	expect(t, judge(t, rules, stack(t, "").WithText("b", "metadata", "labels", "a"), old), "warn mine")
	expect(t, judge(t, rules, stack(t, "shallow: true"), old), "deny mine")
}

func TestAWorkspaceInheritsOnlyWhatItsLiveOwnerSupplies(t *testing.T) {
	owner := stack(t, "envRefs: {DB_PASSWORD: {type: Literal, literal: {value: hunter2}}}")
	for name, test := range map[string]struct{ uid, value, want string }{
		"supplied":       {"u1", "hunter2", "warn"},
		"its own":        {"u1", "hunter3", "deny"},
		"a dead Stack's": {"u0", "hunter2", "deny"},
	} {
		t.Run(name, func(t *testing.T) {
			workspace := object(t, `{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, spec: {env: [{name: DB_PASSWORD, value: `+test.value+`}]},
  metadata: {name: api, namespace: shop, ownerReferences: [{apiVersion: pulumi.com/v1, kind: Stack, name: api, controller: true, uid: `+test.uid+`}]}}`)
			expect(t, judge(t, load(t), workspace, none, owner), test.want+" plaintext-secret")
		})
	}
}

func TestARunIsHeldToItsScopeEvenWhenItChangesOnlyALabel(t *testing.T) {
	workspace := object(t, `{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {name: api, namespace: shop}}`)
	user := object(t, `{username: "system:serviceaccount:shop:deployer", extra: {authentication.kubernetes.io/pod-name: [api-workspace-0]}}`)
	rules := load(t, policy(t, "p", "profile: restricted"))
	for namespace, want := range map[string][]string{"shop": nil, "other": {"deny target-namespace"}} {
		old := object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: `+namespace+`}}`)
		request := engine.NewRequest(old.WithText("false", "metadata", "labels", "pulwark.dev/protect"), old)
		request.Review = request.Review.With(user.Term(), "userInfo")
		expect(t, must(rules.Validate(t.Context(), request, inventory.NewFiles(workspace)))(t), want...)
	}
}

func TestAUsersFindingAboutAChangeIsNeverTolerated(t *testing.T) {
	rules := load(t, module("p", `package acme.mine
deny contains "the team is fixed" if not input.review.oldObject.metadata.labels.team == input.review.object.metadata.labels.team`))
	old := stack(t, "").WithText("a", "metadata", "labels", "team")
	expect(t, judge(t, rules, old.WithText("b", "metadata", "labels", "team"), old), "deny mine")
	expect(t, judge(t, rules, old.WithText("b", "metadata", "labels", "tier"), old))
}

func TestOnlyARuleAboutFinalizersHoldsOneUp(t *testing.T) {
	next := stack(t, "")
	old := next.With(object(t, `{names: [finalizer.stack.pulumi.com]}`).Get("names"), "metadata", "finalizers")
	frozen := load(t, module("p", "package acme.mine\n"+`deny contains "frozen" if input.review.operation == "UPDATE"`))
	expect(t, judge(t, frozen, next, old), "warn mine")
	expect(t, judge(t, frozen, stack(t, "refresh: true"), old), "deny mine")
	kept := load(t, module("p", "package acme.mine\n"+`deny contains "keep it" if not input.review.object.metadata.finalizers`))
	expect(t, judge(t, kept, next, old), "deny mine")
}

func TestAZeroCannotSlipInBesideAFinalizer(t *testing.T) {
	failing := load(t, module("p", "# METADATA\n# custom: {match: [{resources: [pods]}]}\npackage acme.mine\n"+
		`deny contains "no" if to_number(input.review.object.metadata.name) > 0`))
	old := object(t, `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {}}`)
	next := object(t, `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop, finalizers: [f]}, spec: {}}`)
	expect(t, judge(t, failing, next, old), "warn mine")
	expect(t, judge(t, failing, next.With(object(t, `{securityContext: {runAsUser: 0}}`).Term(), "spec"), old), "deny mine")
}

func TestARuleThatDemandsFalseDoesNotHoldUpTheOperatorsFinalizer(t *testing.T) {
	rules := load(t, module("p", "package acme.mine\n"+
		`deny contains {"msg": "say false", "field": "spec.preview"} if not input.review.object.spec.preview == false`))
	old, dropped := stack(t, "preview: false"), stack(t, "")
	expect(t, judge(t, rules, dropped.With(object(t, "a: [x]").Get("a"), "metadata", "finalizers"), old), "warn mine")
	expect(t, judge(t, rules, dropped, old), "deny mine")
}

func TestAZeroCannotSlipIntoAStackBesideAFinalizer(t *testing.T) {
	rules, finalizers := load(t, policy(t, "p", "rules: {workspace-privilege: enforce}")), object(t, "a: [x]").Get("a")
	pod := func(context string) string {
		return "workspaceTemplate: {spec: {podTemplate: {spec: {containers: [], securityContext: {" + context + "}}}}}"
	}
	for _, context := range []string{"runAsUser: 0", "runAsNonRoot: false"} {
		next := stack(t, pod(context)).With(finalizers, "metadata", "finalizers")
		expect(t, judge(t, rules, next, stack(t, "")), "deny workspace-privilege")
		expect(t, judge(t, rules, next, stack(t, pod(context))), "warn workspace-privilege")
	}
}
