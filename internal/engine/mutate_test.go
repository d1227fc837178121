package engine_test

import (
	"context"
	"testing"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

func mutate(t fataler, rules *engine.Engine, subject document.Object) engine.Mutation {
	t.Helper()
	return must(rules.Mutate(context.Background(), engine.NewRequest(subject, none), noFacts))(t)
}

func patching(operation string) engine.Source {
	return module("p", "package acme.mine\npatch contains "+operation)
}

func TestAPatchMakesItsParentsAndSkipsWhatIsDone(t *testing.T) {
	for operation, want := range map[string]string{
		`{"op": "add", "path": "/metadata/labels/a~1b", "value": "c"}`: `[{"op":"add","path":"/metadata/labels","value":{}},{"op":"add","path":"/metadata/labels/a~1b","value":"c"}]`,
		`{"op": "add", "path": "/spec/targets/-", "value": "x"}`:       `[{"op":"add","path":"/spec/targets","value":[]},{"op":"add","path":"/spec/targets/-","value":"x"}]`,
		`{"op": "replace", "path": "/spec/refresh", "value": true}`:    `[{"op":"add","path":"/spec/refresh","value":true}]`,
		`{"op": "add", "path": "/spec/environment/-", "value": "a"}`:   `[]`,
		`{"op": "add", "path": "/spec/shallow", "value": true}`:        `[]`,
		`{"op": "remove", "path": "/spec/config/a"}`:                   `[]`,
	} {
		mutation := mutate(t, load(t, patching(operation)), stack(t, "shallow: true, environment: [a]"))
		if got := string(document.Encode(document.Array(mutation.Patch))); got != want || mutation.Denied() {
			t.Errorf("%s gave %s and %v", operation, got, mutation.Findings)
		}
	}
}

func TestAPatchThatCannotApplyRefusesAndIsNamed(t *testing.T) {
	for _, operation := range []string{`"refresh"`, `{"op": "add", "path": "/spec/stack/a", "value": 1}`, `{"op": "add", "path": "/spec/a"}`} {
		expect(t, mutate(t, load(t, patching(operation)), stack(t, "")).Verdict, "deny mine")
	}
}

func TestPatchesLeaveTerminatingObjectsAloneAndOutlastACap(t *testing.T) {
	rules := load(t, patching(`{"op": "add", "path": "/spec/refresh", "value": true}`), policy(t, "q", "maxMode: audit"))
	if !mutate(t, rules, stack(t, "")).Request.Object.True("spec", "refresh") {
		t.Error("maxMode held back a patch")
	}
	if patch := mutate(t, rules, stack(t, "").WithText("2027-01-01T00:00:00Z", "metadata", "deletionTimestamp")).Patch; len(patch) > 0 {
		t.Errorf("a terminating object got %v", patch)
	}
}

func TestRemovalsFromOneListTakeWhatTheRuleMeant(t *testing.T) {
	rules := load(t, module("p", `package acme.mine
patch contains {"op": "remove", "path": sprintf("/spec/targets/%d", [i])} if input.review.object.spec.targets[i] == "x"`))
	request := engine.NewRequest(stack(t, "targets: [x, a, x, b, c, d, e, f, g, h, x, i]"), none)
	got := must(rules.Mutate(t.Context(), request, inventory.NewFiles()))(t).Request.Object
	if want := stack(t, "targets: [a, b, c, d, e, f, g, h, i]"); !got.Term().Equal(want.Term()) {
		t.Errorf("got %v", got.Term())
	}
}
