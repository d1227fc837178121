package pulwark.rules.preview.mass_delete_test

import data.pulwark.lib.preview_test as t
import data.pulwark.rules.preview.mass_delete as rule

app := t.component("same", "api")

children(op, n, parent) := [t.queue(op, sprintf("%s-%d", [op, i]), {"parent": parent}) | some i in numbers.range(1, n)]

verdict(lists, more) := found if {
	found := {
		"deny": {finding.subject | some finding in rule.deny},
		"warn": {finding.subject | some finding in rule.warn},
	} with input as t.given_and([step | some steps in lists; some step in steps], more)
}

passes := {"deny": set(), "warn": set()}

denies(urn) := {"deny": {urn}, "warn": set()}

hiding(n) := {"preview": {"unlisted": n}}

test_a_component_that_loses_all_its_children_is_denied if {
	rule.deny == {{
		"subject": app.urn,
		"msg": concat("", [
			"acme:index:App api stays, but all its children go: ",
			"1 resource would be deleted (aws:sqs/queue:Queue delete-1)",
		]),
		"fix": concat("", [
			"To lose nothing, find out why it makes none, as a chart may with wrong values. ",
			"To DESTROY them, check again with --allow '", app.urn, "'",
		]),
	}} with input as t.given(array.concat([app], children("delete", 1, app.urn)))
}

test_a_component_that_keeps_a_child_passes if {
	every op in ["same", "update", "replace"] {
		verdict([[app], children("delete", 6, app.urn), children(op, 1, app.urn)], {}) == passes
	}
}

test_a_renamed_component_keeps_the_children_that_follow_it if {
	renamed := object.union(t.component("same", "web"), {"old": {"urn": app.urn}})
	follower := t.queue("same", "jobs", {"parent": renamed.urn, "old": {"parent": app.urn}})
	verdict([[renamed, follower], children("delete", 1, app.urn)], {}) == passes
	verdict([[renamed], children("delete", 1, app.urn)], {}) == denies(app.urn)
}

test_children_may_make_way_for_as_many_new_ones if {
	verdict([[app], children("delete", 2, app.urn), children("create", 2, app.urn)], {}) == passes
	verdict([[app], children("delete", 6, app.urn), children("create", 1, app.urn)], {}) == denies(app.urn)
}

test_a_component_may_go_with_its_children if {
	verdict([[t.component("delete", "api")], children("delete", 6, app.urn)], {}) == passes
}

test_grandchildren_count_but_empty_components_do_not if {
	inner := object.union(t.component("delete", "inner"), {"parent": app.urn})
	verdict([[app, inner], children("delete", 1, inner.urn)], {}) == denies(app.urn)
	verdict([[app, inner]], {}) == passes
}

test_the_stack_and_custom_parents_are_no_components if {
	logs := t.bucket("same", "logs", {})
	verdict([[logs], children("delete", 6, logs.urn)], {}) == passes
	every token in [logs.type, "kubernetes:core/v1:Namespace", "kubernetes:helm.sh/v3:Release", "pulumi:pulumi:Stack"] {
		verdict([children("delete", 6, t.urn(token, "hidden"))], hiding(1)) == passes
	}
}

test_a_hidden_parent_of_any_other_type_is_a_component if {
	every token in ["kubernetes:helm.sh/v3:Chart", "kubernetes:yaml/v2:ConfigGroup", "awsx:ec2:Vpc"] {
		verdict([children("delete", 6, t.urn(token, "hidden"))], hiding(1)) == denies(t.urn(token, "hidden"))
	}
}

test_where_a_digest_hides_siblings_the_verdict_follows_the_odds if {
	verdict([children("delete", 1, app.urn)], hiding(40)) == passes
	verdict([children("delete", 4, app.urn)], hiding(40)) == {"deny": set(), "warn": {app.urn}}
	verdict([children("delete", 5, app.urn)], hiding(40)) == denies(app.urn)
	verdict([children("delete", 2, app.urn)], hiding(2)) == denies(app.urn)
}

test_a_guess_says_how_to_settle_it if {
	some finding in rule.deny with input as t.given_and(children("delete", 5, app.urn), hiding(40))
	contains(finding.fix, "check with --state")
}

test_more_than_the_most_deletes_are_denied if {
	verdict([children("delete", 20, t.root), children("replace", 5, t.root)], {}) == passes
	verdict([children("delete", 21, t.root)], {}) == denies(t.root)
	verdict([children("delete", 21, t.root)], {"parameters": {"max": 21}}) == passes
	verdict([children("delete", 21, t.root)], {"settings": {"disposable": true}}) == passes
}

test_providers_and_retained_resources_are_not_counted if {
	others := [t.step("delete", "pulumi:providers:aws", "old", {}), t.queue("delete", "kept", {"destroys": false})]
	verdict([children("delete", 20, t.root), others], {}) == passes
}

test_deletes_with_one_origin_make_one_finding_about_it if {
	verdict([[app], children("delete", 30, app.urn)], {}) == denies(app.urn)
	verdict([[t.component("delete", "api")], children("delete", 30, app.urn)], {}) == denies(app.urn)
}

test_allowing_a_component_covers_all_under_it if {
	inner := object.union(t.component("same", "inner"), {"parent": app.urn})
	steps := [[app, inner], children("delete", 30, inner.urn)]
	verdict(steps, {}) == denies(inner.urn)
	verdict(steps, {"excepted": {app.urn}}) == passes

	beside := [t.bucket("delete", sprintf("b%d", [i]), {}) | some i in numbers.range(1, 21)]
	verdict(array.concat(steps, [beside]), {"excepted": {app.urn}}) == denies(t.root)
}

test_a_hidden_component_may_borrow_a_providers_package if {
	under := {token: t.given([t.queue("delete", name, {"parent": t.urn(token, "net")}) | some name in ["a", "b"]]) |
		some token in ["aws:acme:Network", "aws:ec2/vpc:Vpc"]
	}
	count(rule.deny) == 1 with input as under["aws:acme:Network"]
	rule.deny == set() with input as under["aws:ec2/vpc:Vpc"]
}
