package engine_test

import (
	"testing"

	"github.com/pulwark/pulwark/internal/engine"
)

func TestTheFirstPolicyWithASaySettlesEachSetting(t *testing.T) {
	const tenants = "namespaceSelector: {matchLabels: {tier: tenant}}, "
	tenant := object(t, `{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: tenant}}}`)
	for name, test := range map[string]struct {
		a, b              string
		inTenant, outside string
	}{
		"defaults":         {`{}`, `{}`, "warn", "warn"},
		"profile":          {`{` + tenants + `profile: restricted, rules: {service-account: off}}`, `{}`, "deny", "warn"},
		"first name":       {`{rules: {deprecated-field: audit}}`, `{rules: {deprecated-field: enforce}}`, "audit", "audit"},
		"priority":         {`{rules: {deprecated-field: audit}}`, `{` + tenants + `priority: 1, rules: {deprecated-field: {mode: enforce}}}`, "deny", "audit"},
		"bare off":         {`{` + tenants + `rules: {deprecated-field: {mode: off}}}`, `{}`, "", "warn"},
		"cap from another": {`{rules: {deprecated-field: enforce}}`, `{` + tenants + `maxMode: audit}`, "audit", "deny"},
	} {
		t.Run(name, func(t *testing.T) {
			rules, subject := load(t, policy(t, "b", test.b), policy(t, "a", test.a)), stack(t, "envs: [a]")
			for action, verdict := range map[*string]engine.Verdict{
				&test.inTenant: judge(t, rules, subject, none, tenant), &test.outside: judge(t, rules, subject, none),
			} {
				if *action == "" {
					expect(t, verdict)
				} else {
					expect(t, verdict, *action+" deprecated-field")
				}
			}
		})
	}
}

func TestAPolicysOwnRulesKeepToItsNamespaces(t *testing.T) {
	source := policy(t, "p", `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}`)
	source.Spec.Modules = module("", requireRefresh).Spec.Modules
	rules := load(t, source)
	expect(t, judge(t, rules, stack(t, ""), none), "deny require-refresh")
	expect(t, judge(t, rules, stack(t, "").WithText("other", "metadata", "namespace"), none))
}

func TestAHelperThatReadsParametersGivesEachRuleItsOwn(t *testing.T) {
	rule := func(name, limit string) engine.Source {
		return module(name, "# METADATA\n# custom: {parameters: {limit: "+limit+"}}\npackage acme."+name+"\n"+`deny contains "over" if data.acme.lib.over`)
	}
	rules := load(t, module("lib", "package acme.lib\nover := input.review.object.spec.n > input.parameters.limit"), rule("high", "9"), rule("low", "1"))
	expect(t, judge(t, rules, stack(t, "'n': 5"), none), "deny low")
}
