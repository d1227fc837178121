package pulwark.rules.preview.provider_replace_test

import data.pulwark.lib.preview_test as t
import data.pulwark.rules.preview.provider_replace as rule

moved(name) := t.queue("replace", name, {"replaceReasons": ["provider"], "new": {"providerId": "2"}})

region := object.remove(
	t.step("replace", "pulumi:providers:aws", "default", {"replaceReasons": ["region"]}),
	["provider"],
)

test_all_that_a_provider_change_replaces_makes_one_finding if {
	rule.deny == {{
		"subject": region.urn,
		"msg": concat("", [
			"a change to region replaces the aws provider default, ",
			"so 2 resources would be replaced (aws:sqs/queue:Queue jobs, aws:sqs/queue:Queue mail)",
		]),
		"fix": concat("", [
			"To lose nothing, keep the provider and its settings as they were. ",
			"To DESTROY and create them anew, check again with --allow '", region.urn, "'",
		]),
	}} with input as t.given([region, moved("jobs"), moved("mail")])
}

test_a_provider_that_manages_nothing_may_be_replaced if {
	rule.deny == set() with input as t.given([region, object.union(moved("jobs"), {"old": {"external": true}})])
}

test_an_upgrade_beside_an_ordinary_replace_passes if {
	upgrade := {"provider": t.provider("default_7"), "new": {"provider": t.provider("default_7")}}
	rule.deny == set() with input as t.given([
		t.queue("replace", "jobs", object.union(upgrade, {"replaceReasons": ["name"]})),
		t.queue("update", "mail", upgrade),
	])
}

test_excepted_resources_and_disposable_stacks_pass if {
	jobs := moved("jobs")
	count(rule.deny) == 1 with input as t.given([jobs])
	rule.deny == set() with input as t.given_and([jobs], {"excepted": {jobs.urn}})
	rule.deny == set() with input as t.given_and([jobs], {"settings": {"disposable": true}})
}

test_a_move_with_no_reasons_is_the_providers_unless_a_resource_survives_it if {
	move := {"diffs": ["tags"], "provider": t.provider("eu"), "new": {"provider": t.provider("eu"), "providerId": "2"}}
	count(rule.deny) == 1 with input as t.given([t.queue("replace", "jobs", move)])
	rule.deny == set() with input as t.given([t.queue("replace", "jobs", move), t.queue("update", "mail", move)])

	upgrade := {"provider": t.provider("default_7"), "new": {"provider": t.provider("default_7")}}
	rule.deny == set() with input as t.given([t.queue("replace", "jobs", object.union(move, upgrade))])
}
