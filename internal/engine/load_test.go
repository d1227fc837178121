package engine_test

import (
	"fmt"
	"testing"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

func TestMistakesFailLoudlyWithTheirLine(t *testing.T) {
	const head = "package acme.mine\n"
	withCustom := func(custom string) string {
		return "# METADATA\n# custom: " + custom + "\n" + head + `deny contains "x"`
	}
	for text, cause := range map[string]string{
		head + `deny contains "x" if input.request.object`:                       "p/rule.rego:2: undefined ref: input.request.object",
		head + `deny contains "x" if http.send({})`:                              "p/rule.rego:2: http.send is not allowed",
		head + `deny contains "x" if time.now_ns() > 1`:                          "time.now_ns is not allowed",
		head + `deny contains "x" if {`:                                          "p/rule.rego:2:",
		head + `denied contains "x"`:                                             "has no deny, violation, warn or patch",
		"package pulwark.lib\nlevel(_) := 1":                                     "reserved",
		"package acme.stack_destroy\n" + `deny contains "x"`:                     "taken by a built-in rule",
		"# METADATA\n# title: x\n# match: []\n" + head + `deny contains "x"`:     "match must stand under custom",
		head + "# METADATA\n# custom: {match: []}\n" + `deny contains "x"`:       "directly above the package",
		withCustom("{matches: []}"):                                              `unknown field "matches"`,
		withCustom("{match: [{resources: [ingresses]}]}"):                        "write ingresses.networking.k8s.io",
		withCustom("{match: [{resources: [deploymnts.apps]}]}"):                  "did you mean deployments.apps?",
		withCustom("{match: [{preview: true}]}") + " if input.review":            "matches only previews",
		withCustom("{parameters: {max: {}}}") + " if input.parameters.mx":        "did you mean max?",
		head + `deny contains "x" if input.preview.steps[0]`:                     "p/rule.rego:2: a rule has input.preview only if",
		head + `deny contains "x" if data.inventory.cluster`:                     "use pulwark.get or pulwark.list",
		withCustom("{mode: strict}"):                                             `mode "strict"`,
		withCustom("{match: [{resources: [stacks]}]}"):                           "write stacks.pulumi.com",
		withCustom("{match: [{resources: [pods], operations: [create]}]}"):       `operation "create"`,
		withCustom("{parameters: {max: {type: integer, default: [1]}}}"):         "must be of type integer",
		withCustom("{index: stacks.pulumi.com}"):                                 "no index set",
		head + "import data.pulwark.lib\n" + `deny contains "x" if lib.armd(1)`:  "undefined function",
		head + "import data.pulwark.lib\n" + `deny contains "x" if lib.workspce`: "lib.workspce",
	} {
		_, err := engine.Load([]engine.Source{module("p", text)})
		says(t, err, cause)
	}
	load(t, module("p", "package acme.lib.names\nshort(x) := x"), module("q", withCustom("{severity: high, mode: off}")))
	load(t, module("p", withCustom("{match: [{resources: [Deployment.apps, deployments.apps/scale, deployments.acme.io, pods], preview: true}]}")+
		" if [input.review, input.preview, input.parameters.any]"))
}

func TestAPolicyWithAMistakeIsRefused(t *testing.T) {
	for spec, cause := range map[string]string{
		`rules: {stack-destroi: off}`:                                    "did you mean stack-destroy?",
		`rules: {mass-delete: {parameters: {max: many}}}`:                "parameter max must be of type",
		`rules: {stack-namespace: {parameters: {allowed: [1]}}}`:         "allowed[0] must be of type string",
		`rules: {stack-namespace: {parameters: {allowed: ["shop-["]}}}`:  "allowed[0] is not a glob",
		`rules: {stack-namespace: {parameters: {allowd: [a]}}}`:          `unknown parameter "allowd"`,
		`rules: {secret-ref: {parameters: {a: 1}}}`:                      "the rule has none",
		`rules: {secret-ref: {mod: warn}}`:                               `unknown field "mod"`,
		`profile: strict`:                                                "spec.profile",
		`maxMode: off`:                                                   "spec.maxMode",
		`namespaceSelector: {matchExpressions: [{key: a, operator: X}]}`: "spec.namespaceSelector",
	} {
		_, err := engine.Load([]engine.Source{policy(t, "p", spec)})
		says(t, err, "Policy p", cause)
	}
}

func TestABrokenSourceFailsClosedWhereItWouldHaveRunAndNowhereElse(t *testing.T) {
	broken := "# METADATA\n# custom: {match: [{resources: [configmaps]}]}\npackage acme.maps\ndeny contains if {"
	rules, problems, err := engine.LoadDespiteProblems([]engine.Source{module("good", requireRefresh), module("bad", broken)})
	if err != nil || problems[0] != nil || problems[1] == nil {
		t.Fatalf("got %v and %v", problems, err)
	}
	expect(t, judge(t, rules, stack(t, ""), none), "deny require-refresh")
	expect(t, judge(t, rules, stack(t, "refresh: true"), none))
	verdict := judge(t, rules, object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop}}`), none)
	expect(t, verdict, "deny maps")
	says(t, verdict, "Policy bad does not load")
}

func TestOfTwoSourcesThatClashTheLaterIsAtFault(t *testing.T) {
	rules, problems, err := engine.LoadDespiteProblems([]engine.Source{module("first", requireRefresh), module("second", requireRefresh)})
	if err != nil || problems[0] != nil {
		t.Fatalf("got %v and %v", problems, err)
	}
	says(t, problems[1], "already defined by first")
	expect(t, judge(t, rules, stack(t, "refresh: true"), none))
}

func TestRulesForOtherKindsDoNotRun(t *testing.T) {
	source := module("p", requireRefresh)
	for i := range 500 {
		source.Spec.Modules[fmt.Sprint(i, ".rego")] = fmt.Sprintf("# METADATA\n# custom: {match: [{resources: [kind%d.acme.io]}]}\npackage acme.r%[1]d\ndeny contains \"x\"", i)
	}
	var with, without engine.Explanation
	request := engine.NewRequest(stack(t, ""), none)
	must(load(t, source).Validate(engine.Explain(t.Context(), &with), request, noFacts))(t)
	must(load(t, module("p", requireRefresh)).Validate(engine.Explain(t.Context(), &without), request, noFacts))(t)
	if len(with.Rules) == 0 || len(with.Rules) != len(without.Rules) {
		t.Errorf("%d rules ran, against %d", len(with.Rules), len(without.Rules))
	}
}

func TestAPackageThatARuleUsesIsALibrary(t *testing.T) {
	source := module("p", "package acme.mine\nimport data.acme.names\n"+`deny contains "x" if names.bad`)
	source.Spec.Modules["names.rego"] = "package acme.names\nbad := true"
	expect(t, judge(t, load(t, source), stack(t, ""), none), "deny mine")
}

func TestAMistakeIsNotBlamedOnAnotherPolicysModuleOfTheSameName(t *testing.T) {
	good, bad := module("good", requireRefresh), module("bad", "package acme.mine\ndeny contains unknown")
	for _, source := range []engine.Source{good, bad} {
		source.Spec.Modules["rules/rule.rego"] = source.Spec.Modules["rule.rego"]
		delete(source.Spec.Modules, "rule.rego")
	}
	if _, problems, err := engine.LoadDespiteProblems([]engine.Source{good, bad}); err != nil || problems[0] != nil || problems[1] == nil {
		t.Errorf("got %v and %v", problems, err)
	}
}

func TestABrokenRuleThatOnlyWarnsRefusesNothing(t *testing.T) {
	for _, body := range []string{"warn contains if {", `warn contains "x" if nothing(1)`} {
		rules, _, err := engine.LoadDespiteProblems([]engine.Source{module("bad", "package acme.mine\n"+body)})
		expect(t, judge(t, must(rules, err)(t), stack(t, ""), none), "warn mine")
	}
}

func TestAnEngineForOneUseRefusesAnother(t *testing.T) {
	armed := stack(t, "destroyOnFinalize: true")
	rules := must(engine.LoadFor(nil, engine.Use{Written: []document.Object{armed}}))(t)
	expect(t, judge(t, rules, armed, none), "warn destroy-on-finalize")
	expect(t, judge(t, rules, armed, stack(t, "")), "warn destroy-on-finalize")
	_, err := rules.Validate(t.Context(), engine.NewRequest(none, armed), noFacts)
	says(t, err, "not loaded")
	_, err = rules.ValidatePreview(t.Context(), engine.Preview{}, noFacts)
	says(t, err, "not loaded")
}

func TestAnEngineForOneUseHasWhatAUsersRuleRefersTo(t *testing.T) {
	next := stack(t, "")
	for _, text := range []string{
		"import data.pulwark.lib.preview\n" + `deny contains preview.counted(2, "claim")`,
		"import data.pulwark.lib\n" + `deny contains lib.preview.counted(2, "claim")`,
		"import data.pulwark.rules\n" + `deny contains "2 claims" if rules.preview[_].deny == set()`,
	} {
		rules := must(engine.LoadFor([]engine.Source{module("p", "package acme.mine\n"+text)}, engine.Use{Written: []document.Object{next}}))(t)
		says(t, judge(t, rules, next, none), "2 claims")
	}
}
