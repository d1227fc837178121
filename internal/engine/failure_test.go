package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

var noFacts = inventory.NewFiles()

func TestARuleThatFailsRefusesAndIsNamed(t *testing.T) {
	for body, cause := range map[string]string{
		`deny contains "x" if to_number(input.review.object.spec.stack) > 1`: "p/rule.rego:2: to_number",
		`deny := true`:                "deny is a boolean, not a set",
		`deny contains {"text": "x"}`: `no "msg"`,
		`deny contains "x" if pulwark.list({"resource": "pods", "namespce": "a"})`:                         `unknown key "namespce"`,
		`deny contains "x" if {some a in numbers.range(1, 9999); some b in numbers.range(1, 9999); a+b<0}`: "ran longer than the limit",
		`deny contains "x" if count(numbers.range(1, 2000000000)) < 0`:                                     "than the limit",
	} {
		verdict := judge(t, load(t, module("p", "package acme.mine\n"+body)), stack(t, ""), none)
		expect(t, verdict, "deny mine")
		says(t, verdict, "could not be evaluated", cause)
	}
}

func TestAFailureRefusesNothingWhereTheRuleCouldNot(t *testing.T) {
	const failing = ` contains "x" if to_number(input.review.object.spec.stack) > 1`
	expect(t, judge(t, load(t, module("p", "package acme.mine\nwarn"+failing)), stack(t, ""), none), "warn mine")
	expect(t, judge(t, load(t, module("p", "package acme.mine\ndeny"+failing), policy(t, "q", "rules: {mine: audit}")), stack(t, ""), none), "audit mine")
}

func TestAFailingRuleDoesNotHoldUpAFinalizer(t *testing.T) {
	rules := load(t, module("p", "package acme.mine\n"+`deny contains "x" if to_number(input.review.object.spec.stack) > 1`))
	old := stack(t, "refresh: false").With(object(t, "a: [x]").Get("a"), "metadata", "finalizers")
	expect(t, judge(t, rules, stack(t, ""), old), "warn mine")
	expect(t, judge(t, rules, stack(t, "refresh: true"), old), "deny mine")
}

type unreachable struct{ *inventory.Files }

func (unreachable) Find(context.Context, inventory.Query) ([]document.Object, error) {
	return nil, errors.New("connection refused")
}

func TestAnUnknownFactIsNotAnAbsentOne(t *testing.T) {
	disposable := stack(t, "destroyOnFinalize: true").WithText("false", "metadata", "labels", "pulwark.dev/protect")
	expect(t, judge(t, load(t), none, disposable))
	verdict := must(load(t).Validate(t.Context(), engine.NewRequest(none, disposable), unreachable{noFacts}))(t)
	if says(t, verdict, "cannot read namespaces: connection refused"); !verdict.Denied() {
		t.Error("the delete passed, though its Namespace may be protected")
	}
}

// hangingPods never answers about Pods and, like a client, answers nothing once its time is up.
type hangingPods struct{ *inventory.Files }

func (h hangingPods) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	if query.Resource == "pods" {
		<-ctx.Done()
	}
	found, err := h.Files.Find(ctx, query)
	return found, errors.Join(err, ctx.Err())
}

func TestAFactThatHangsFailsOnlyTheRuleThatAsks(t *testing.T) {
	rules := load(t, module("p", "# METADATA\n# custom: {match: [{resources: [stacks.pulumi.com], operations: [DELETE]}]}\npackage acme.asks\n"+
		`warn contains "x" if pulwark.list({"resource": "pods"})`))
	disposable := stack(t, "destroyOnFinalize: true").WithText("false", "metadata", "labels", "pulwark.dev/protect")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 9*time.Second)
		defer cancel()
		expect(t, must(rules.Validate(ctx, engine.NewRequest(none, disposable), hangingPods{noFacts}))(t), "warn asks")
	})
}

func TestNoSecretValueLeavesThroughAUsersRule(t *testing.T) {
	rules := load(t, module("p", `# METADATA
# custom: {match: [{resources: ["*"]}]}
package acme.mine
deny contains json.marshal([input.review.object, input.review.oldObject]) if print(input.review.object)
warn contains sprintf("%v", [base64.decode(input.review.object.data.k)])`))
	for _, subject := range []document.Object{
		stack(t, `secrets: {a: "MARKER \"1\" <&>"}, envRefs: {DB_PASSWORD: {type: Literal, literal: {value: MARKER-2}}}, backend: "postgres://u:MARKER-3@db/x"`).
			WithText(`{"was":"MARKER-4"}`, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"),
		object(t, `{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, data: {k: TUFSS0VSLTU=}, stringData: {j: MARKER-6}}`),
		object(t, `{apiVersion: v1, kind: Pod, metadata: {name: s, namespace: shop}, spec: {containers: [{env: [{name: API_TOKEN, value: MARKER-7}]}]}}`),
	} {
		var explanation engine.Explanation
		verdict := must(rules.Validate(engine.Explain(t.Context(), &explanation), engine.NewRequest(subject, subject), noFacts))(t)
		says(t, verdict, "[secret]")
		shown := strings.Join(explanation.Prints, "") + string(document.Encode(explanation.Input.Term()))
		shown += fmt.Sprint(verdict.Findings)
		if strings.Contains(shown, "MARKER") || strings.Contains(shown, "TUFSS0VS") || len(explanation.Prints) == 0 {
			t.Errorf("shown: %s", shown)
		}
	}
}

func TestWhatIsKeptHoldsNoSecretValue(t *testing.T) {
	kept := must(load(t).Redact(stack(t, `secrets: {a: MARKER-1, b: prod}, backend: "postgres://u:MARKER-2@db/x"`).
		WithText("MARKER-3", "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")))(t)
	if text := string(document.Encode(kept.Term())); strings.Contains(text, "MARKER") || kept.Text("spec", "secrets", "b") == "prod" {
		t.Errorf("kept %s", text)
	}
	// A secret that happens to be a word of the stack's name must not hide a duplicate.
	twin := stack(t, `backend: "postgres://db/x"`).WithText("twin", "metadata", "name")
	expect(t, judge(t, load(t), twin, none, kept), "deny duplicate-stack")
}

func TestUsersTextStaysOnOneLine(t *testing.T) {
	verdict := judge(t, load(t, module("p", "package acme.mine\n"+`deny contains "a\n[forged] b\u001b[2J\u202e"`)), stack(t, ""), none)
	says(t, verdict, `[mine] a\n[forged] b\x1b[2J\u202e`)
}
