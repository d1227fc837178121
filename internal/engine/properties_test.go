package engine_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"pgregory.net/rapid"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

// TestMain fixes the seed, so that a failure repeats. -rapid.seed picks another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20270104"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// fields are sound and unsound values of a Stack's fields, as JSON.
var fields = map[string][]string{
	"refresh":            {`true`, `false`},
	"destroyOnFinalize":  {`true`, `false`},
	"preview":            {`true`, `false`},
	"backend":            {`"s3://state"`, `"postgres://u:hunter2@db/x"`, `"postgres://u:hunter3@db/x"`},
	"serviceAccountName": {`"deployer"`, `"default"`},
	"environment":        {`[]`, `["base"]`, `["other"]`},
	"envSecrets":         {`["a"]`, `["a","b"]`},
	"secrets":            {`{}`, `{"a":"one"}`, `{"a":"two"}`, `{"b":"one","a":"one"}`},
	"envRefs": {
		`{"A":{"type":"Env","env":{"name":"X"}}}`, `{"A":{"type":"Env","env":{"name":"Y"}}}`,
		`{"A":{"type":"Secret","secret":{"name":"s","key":"k","namespace":"other"}}}`,
		`{"PULUMI_OPTION_IGNORE_PROTECT":{"type":"Literal","literal":{"value":"true"}},"REGION":{"type":"Literal","literal":{"value":"eu"}}}`,
	},
	"updateTemplate": {`{"spec":{"type":"destroy"}}`, `{"spec":{"replace":["a"]}}`, `{"spec":{"replace":["a","b"]}}`},
	"workspaceTemplate": {
		`{"spec":{"image":"pulumi"}}`, `{"metadata":{"namespace":"other"}}`, `{"spec":{"securityProfile":"baseline"}}`,
		`{"spec":{"podTemplate":{"spec":{"volumes":[{"name":"a","hostPath":{"path":"/a"}}]}}}}`,
		`{"spec":{"podTemplate":{"spec":{"volumes":[{"name":"a","hostPath":{"path":"/"}}]}}}}`,
	},
}

// specs draws the members of a spec, in any order.
var specs = rapid.Custom(func(t *rapid.T) []string {
	names := rapid.SliceOfDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(fields))), rapid.ID).Draw(t, "fields")
	members := []string{`"stack":"acme/api/prod"`}
	for _, name := range names {
		members = append(members, fmt.Sprintf("%q:%s", name, rapid.SampledFrom(fields[name]).Draw(t, name)))
	}
	return members
})

func stackOf(t fataler, members []string) document.Object {
	return must(document.DecodeObject([]byte(`{"apiVersion":"pulumi.com/v1","kind":"Stack","metadata":{"name":"api","namespace":"shop"},"spec":{` +
		strings.Join(members, ",") + `}}`)))(t)
}

func TestFindingsDoNotDependOnKeyOrder(t *testing.T) {
	rules := load(t, policy(t, "p", "profile: restricted"))
	rapid.Check(t, func(t *rapid.T) {
		members := specs.Draw(t, "spec")
		a, b := judge(t, rules, stackOf(t, members), none), judge(t, rules, stackOf(t, rapid.Permutation(members).Draw(t, "order")), none)
		if fmt.Sprint(a.Findings) != fmt.Sprint(b.Findings) {
			t.Fatalf("%v\n%v", a.Findings, b.Findings)
		}
	})
}

func TestToleratingOldFindingsNeverAdmitsANewOne(t *testing.T) {
	rules := load(t, policy(t, "p", "profile: restricted"))
	rapid.Check(t, func(t *rapid.T) {
		old, next := stackOf(t, specs.Draw(t, "old")), stackOf(t, specs.Draw(t, "new"))
		faults := func(subject document.Object, verdict engine.Verdict) (texts []string) {
			for _, finding := range verdict.Findings {
				if value := finding.Field.In(subject.Term()); finding.Action == engine.Deny {
					texts = append(texts, fmt.Sprint(finding.Rule, finding.Field, value))
				}
			}
			return texts
		}
		before, refused := faults(old, judge(t, rules, old, none)), faults(next, judge(t, rules, next, old))
		for _, fault := range faults(next, judge(t, rules, next, none)) {
			if !slices.Contains(before, fault) && !slices.Contains(refused, fault) {
				t.Fatalf("admitted the new fault %s", fault)
			}
		}
		if judge(t, rules, old, old).Denied() {
			t.Fatal("refused an update that changes nothing")
		}
	})
}

func TestPatchesAreIdempotentAndApplyAsTheAPIServerWouldApplyThem(t *testing.T) {
	rules := load(t, patching(`{"op": "add", "path": "/spec/environment/-", "value": "base"}`), policy(t, "q", `rules: {stack-defaults: {parameters: {
  refresh: true, envRefs: {A: {type: Literal, literal: {value: b}}}, workspaceTemplate: {spec: {image: mine, resources: {limits: {cpu: 1}}}}}}}`))
	rapid.Check(t, func(t *rapid.T) {
		subject := stackOf(t, specs.Draw(t, "spec"))
		first := mutate(t, rules, subject)
		patch := must(jsonpatch.DecodePatch(document.Encode(document.Array(first.Patch))))(t)
		if patched := must(patch.Apply(document.Encode(subject.Term())))(t); !jsonpatch.Equal(patched, document.Encode(first.Request.Object.Term())) {
			t.Fatalf("the patch gives %s", patched)
		}
		if again := mutate(t, rules, first.Request.Object); first.Denied() || len(again.Patch) > 0 {
			t.Fatalf("found %v, and then patched %v", first.Findings, again.Patch)
		}
	})
}

// An explanation has every rule evaluated, so it shows what a skipped one would have found.
func TestSkippingRulesByWhatTheyNeedChangesNoVerdict(t *testing.T) {
	rules := load(t, policy(t, "p", "profile: restricted"), module("q", `package acme.mine
spec := input.review.object.spec
default template := {"image": "none"}
template := spec.workspaceTemplate.spec
source := {"from": spec.backend} if spec.refresh == true else := {"from": spec.serviceAccountName}
types contains ref.type if some ref in spec.envRefs
names := [name | some name, _ in spec.secrets]
deny contains "default" if template.image == "none"
deny contains "else" if source.from == "default"
deny_set contains "set" if types["Env"]
deny_empty contains "empty" if types == set()
deny_list contains "list" if names[_] == "b"
deny_none contains "none" if names == []
deny_false contains "false" if spec.refresh == false
deny_absent contains "absent" if not spec.preview
deny_with contains "with" if spec.shallow with input.review.object.spec.shallow as true
both := array.concat(names, [spec.stack])
deny_both contains "both" if both[_] == "a"
deny_any contains "any" if both[_]
deny_key contains field if {some field in ["backend", "preview"]; spec[field]}`))
	rapid.Check(t, func(t *rapid.T) {
		request := engine.NewRequest(stackOf(t, specs.Draw(t, "spec")), none)
		quick := must(rules.Validate(t.Context(), request, noFacts))(t)
		full := must(rules.Validate(engine.Explain(t.Context(), &engine.Explanation{}), request, noFacts))(t)
		if fmt.Sprint(quick.Findings) != fmt.Sprint(full.Findings) {
			t.Fatalf("%v\n%v", quick.Findings, full.Findings)
		}
	})
}
