package ruletest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type files map[string]string

// write puts the files in a new working folder.
func (f files) write(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range f {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func run(t *testing.T) Outcome {
	t.Helper()
	outcome, err := Run(t.Context(), []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func wantListing(t *testing.T, outcome Outcome, want string) {
	t.Helper()
	var got strings.Builder
	outcome.Write(&got, true)
	if diff := cmp.Diff(want, got.String()+outcome.Summary()); diff != "" {
		t.Error(diff)
	}
}

const frozen = `package acme.frozen

deny contains "the namespace is frozen" if {
	namespace := pulwark.get({"resource": "namespaces", "name": input.review.namespace})
	namespace.metadata.labels[data.label] == "true"
}

warn contains "it is a preview" if {
	input.review.object.spec.preview
}
`

func TestRegoTestsGetFactsAndDataAndSayWhyTheyFail(t *testing.T) {
	files{"frozen.rego": frozen, "data.yaml": "label: frozen", "frozen_test.rego": `package acme.frozen_test

import data.acme.frozen

shop := {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"frozen": "true"}}}

test_passes if count(frozen.deny) == 1 with input as {"review": {"namespace": "shop"}, "facts": [shop]}

test_fails if {
	found := frozen.deny with input as {"review": {"namespace": "shop"}, "facts": [shop]}
	print("\u001b[2J")
	found == set()
}

test_cases[name] if {
	some name, n in {"odd": 1, "even": 2}
	n % 2 == 0
}

test_errs if to_number("x") == 1

todo_test_later if false
`}.write(t)
	wantListing(t, run(t), `PASS frozen_test.rego:7: test_passes
FAIL frozen_test.rego:9: test_fails
    line 12: found == set()
    has: {"the namespace is frozen"}
    print: \x1b[2J
FAIL frozen_test.rego:15: test_cases
    case odd
FAIL frozen_test.rego:20: test_errs
    frozen_test.rego:20: eval_builtin_error: to_number: strconv.ParseFloat: parsing "x": invalid syntax
SKIP frozen_test.rego:22: todo_test_later
1 passed, 3 failed, 1 skipped`)
}

func TestCoverageCountsTheGivenRulesAndNotTheirTests(t *testing.T) {
	files{
		"frozen.rego":      frozen,
		"frozen_test.rego": "package t\n\ntest_warns if count(data.acme.frozen.warn) == 1 with input.review.object.spec.preview as true\n\nunused if false",
	}.write(t)
	var got strings.Builder
	run(t).Coverage.Write(&got)
	if want := " 40.0% frozen.rego: not reached: 3-5\ncoverage: 40.0% of lines\n"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
}

const (
	suiteHead = "apiVersion: test.gatekeeper.sh/v1alpha1\nkind: Suite\ntests:\n"
	template  = `apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
spec:
  crd: {spec: {names: {kind: Twins}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package twins
      violation[{"msg": msg}] {
        data.inventory.namespace[namespace].v1.Service[input.review.name]
        msg := sprintf("%v has a twin in %v", [input.review.operation, namespace])
      }
`
	constraint = "{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Twins, metadata: {name: twins}}"
	service    = "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: shop}}"
)

func TestASuiteRunsGatekeepersAssertions(t *testing.T) {
	files{
		"template.yaml": template, "constraint.yaml": constraint, "invalid.yaml": strings.Replace(constraint, "}}", "}, spec: {match: 1}}", 1),
		"service.yaml": service, "broken.yaml": "kind: [", "two.yaml": service + "\n---\n" + strings.Replace(service, "shop", "lab", 1),
		"update.yaml": "{kind: AdmissionReview, request: {operation: UPDATE, object: " + service + "}}",
		"empty.yaml":  "{kind: AdmissionReview, request: {}}",
		"suite.yaml": suiteHead + `- name: t
  template: template.yaml
  constraint: constraint.yaml
  cases:
  - {name: none, object: service.yaml, assertions: [{violations: no}, {violations: "no"}, {violations: 0}]}
  - {name: some, object: service.yaml, inventory: [two.yaml], assertions: [{}, {violations: yes}, {violations: 2}, {message: lab$, violations: 1}]}
  - {name: review, object: update.yaml, inventory: [service.yaml], assertions: [{message: UPDATE}]}
  - {name: wrong, object: service.yaml, inventory: [service.yaml], assertions: [{violations: no}, {message: lab}, {violations: 2}]}
  - {name: odd, object: service.yaml, assertions: [{violations: few}, {message: "("}]}
  - {name: bare, object: service.yaml}
  - {name: two, object: two.yaml, assertions: [{}]}
  - {name: empty, object: empty.yaml, assertions: [{}]}
  - {name: later, skip: true}
- {name: invalid, template: template.yaml, constraint: invalid.yaml, invalid: true}
- {name: valid, template: template.yaml, constraint: constraint.yaml, invalid: true}
- {name: no constraint, template: template.yaml}
- {name: no cases, template: template.yaml, constraint: constraint.yaml}
- {name: expanded, template: template.yaml, expansion: e.yaml}
- {name: later, skip: true}
`,
	}.write(t)
	wantListing(t, run(t), `PASS suite.yaml:8: t/none
PASS suite.yaml:9: t/some
PASS suite.yaml:10: t/review
FAIL suite.yaml:11: t/wrong
    violations: got 1, want 0
    violations that match "lab": got 0, want at least 1
    violations: got 1, want 2
    found: [twins] CREATE has a twin in shop
FAIL suite.yaml:12: t/odd
    violations must be yes, no or a count
    message: error parsing regexp: missing closing ): `+"`(`"+`
FAIL suite.yaml:13: t/bare
    a case needs an object and assertions
FAIL suite.yaml:14: t/two
    two.yaml holds 2 objects, not one
FAIL suite.yaml:15: t/empty
    the AdmissionReview has no request.object or, for a delete, no request.oldObject
SKIP suite.yaml:16: t/later
PASS suite.yaml:17: invalid
FAIL suite.yaml:18: valid
    the Constraint is valid, but the test says that it is not
FAIL suite.yaml:19: no constraint
    the test's files define no rule: a ConstraintTemplate needs a constraint
FAIL suite.yaml:20: no cases
    the test has no cases
FAIL suite.yaml:21: expanded
    expansion is not supported
SKIP suite.yaml:22: later
4 passed, 9 failed, 2 skipped`)
}

func TestASuiteTestsOurOwnRulesAndPolicies(t *testing.T) {
	files{
		"r/named.rego":  "package acme.named\n\ndeny contains input.review.namespace",
		"r/errs.rego":   "package acme.errs\n\ndeny contains 1 / count(input.review.userInfo)",
		"r/policy.yaml": "{apiVersion: pulwark.dev/v1alpha1, kind: Policy, metadata: {name: p}, spec: {rules: {named: off}}}",
		"r/strict.yaml": "{apiVersion: pulwark.dev/v1alpha1, kind: Policy, metadata: {name: p}, spec: {profile: restricted}}",
		"r/stack.yaml":  "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: a}, spec: {stack: prod, envs: [old]}}",
		"r/suite.yaml": suiteHead + `- {name: rego, template: named.rego, cases: [{name: only its own, object: stack.yaml, assertions: [{violations: 1}, {message: ^default$}]}]}
- {name: policy, template: named.rego, constraint: policy.yaml, cases: [{name: sets modes, object: stack.yaml, assertions: [{violations: no}]}]}
- {name: profile, template: strict.yaml, cases: [{name: built-in, object: stack.yaml, assertions: [{message: envs}]}]}
- {name: errs, template: errs.rego, cases: [{name: is no violation, object: stack.yaml, assertions: [{violations: yes}]}]}
`,
	}.write(t)
	wantListing(t, run(t), `PASS r/suite.yaml:4: rego/only its own
PASS r/suite.yaml:5: policy/sets modes
PASS r/suite.yaml:6: profile/built-in
FAIL r/suite.yaml:7: errs/is no violation
    [errs] could not be evaluated: r/errs.rego:3: div: divide by zero
3 passed, 1 failed`)
}

func TestTestsThatCannotRunAreAnErrorAndNeverAPass(t *testing.T) {
	for cause, f := range map[string]files{
		"no test_ rule":                     {"frozen.rego": frozen, "a_test.rego": "package t\n\ntset_typo if true"},
		"a_test.rego:3":                     {"a_test.rego": "package t\n\ntest_a if absent(1)"},
		"a.rego:3: undefined ref":           {"a.rego": "package a\n\ndeny contains 1 if input.request.object", "a_test.rego": "package t\n\ntest_a if true"},
		`s.yaml:4: unknown field "tests[0]`: {"s.yaml": suiteHead + "- {name: a, case: []}"},
	} {
		f.write(t)
		if _, err := Run(t.Context(), []string{"."}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestANewRulePassesItsTestsWithFullCoverage(t *testing.T) {
	files{}.write(t)
	for _, name := range []string{"rules/my-rule", "other_rule.rego"} {
		if _, _, err := Scaffold(name); err != nil {
			t.Fatal(err)
		}
	}
	outcome := run(t)
	if outcome.Summary() != "4 passed, 0 failed" || outcome.Coverage.Percent() != 100 || outcome.Coverage[1].File != "rules/my_rule.rego" {
		t.Errorf("got %+v", outcome)
	}
}

func TestANewRuleOverwritesNothingAndNeedsAUsableName(t *testing.T) {
	files{"mine.rego": "kept", "half_test.rego": "kept"}.write(t)
	for name, cause := range map[string]string{
		"mine": "mine.rego already exists", "half": "half_test.rego already exists",
		"stack-destroy": "taken by a built-in rule", "lib": "marks a library", "smoke-test": "marks a library or a test",
		"My Rule": "use lower-case words", "rules/": "use lower-case words",
	} {
		if _, _, err := Scaffold(name); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, want %q", name, err, cause)
		}
	}
	left, _ := filepath.Glob("*")
	for _, path := range left {
		if text, _ := os.ReadFile(path); string(text) != "kept" {
			t.Errorf("%s was written", path)
		}
	}
}
