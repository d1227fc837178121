package pulwark.rules.protect.protected_program_test

import data.pulwark.rules.protect.protected_program as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

edited(old, resources) := t.messages(denied(t.updating(t.program(old), t.program(resources), [])))

bucket(options) := {"type": "aws:s3:Bucket", "properties": {"acl": "private"}, "options": options}

kept := bucket({"protect": true})

urn := "urn:pulumi:prod::api::aws:s3/bucket:Bucket::logs"

group := {"type": "acme:index:Group"}

test_dropping_a_protected_resource_is_refused if {
	findings := denied(t.updating(t.program({"logs": kept}), object.remove(t.program({}), ["program"]), []))
	t.messages(findings) == {"this edit drops, or renames without an alias, the protected resource logs"}
	t.fields(findings) == {"program.resources.logs"}
	edited({"logs": bucket({})}, {}) == set()
}

test_a_resource_that_is_only_read_may_go if edited({"logs": object.union(kept, {"get": {"id": "logs"}})}, {}) == set()

test_a_rename_needs_an_alias if {
	count(edited({"logs": kept}, {"audit": kept})) == 1
	edited({"logs": kept}, {"audit": bucket({"protect": true, "aliases": [urn]})}) == set()
	edited({"logs": kept}, {"audit": bucket({"protect": true, "aliases": ["logs"]})}) == set()
	count(edited({"logs": kept}, {"audit": bucket({"protect": true, "aliases": [replace(urn, "s3/bucket:Bucket", "sqs/queue:Queue")]})})) == 1
}

test_an_alias_from_an_earlier_rename_covers_nothing if {
	renamed := bucket({"protect": true, "aliases": [urn]})
	count(edited({"logs": kept, "audit": renamed}, {"audit": renamed})) == 1
}

test_a_new_type_needs_an_alias_but_a_new_spelling_does_not if {
	retyped := object.union(kept, {"type": "aws:s3:BucketV2"})
	edited({"logs": kept}, {"logs": retyped}) == {"this edit changes the type of the protected resource logs"}
	edited({"logs": kept}, {"logs": object.union(retyped, {"options": {"aliases": [urn]}})}) == set()
	edited({"logs": kept}, {"logs": object.union(kept, {"type": "aws:s3/bucket:Bucket"})}) == set()
}

test_a_new_parent_needs_an_alias_unless_the_urn_stays if {
	groups := {"a": group, "b": group}
	below_a := object.union(groups, {"logs": bucket({"protect": true, "parent": "${a}"})})
	edited(object.union(groups, {"logs": kept}), below_a) == {
		"this edit gives another parent, without an alias, to the protected resource logs",
	}
	edited(below_a, object.union(below_a, {"logs": {"options": {"parent": "${b}"}}})) == set()
}

test_a_child_follows_its_renamed_parent if {
	edited({"a": group, "logs": bucket({"protect": true, "parent": "${a}"})}, {
		"b": {"type": "acme:index:Team", "options": {"aliases": ["a"]}},
		"logs": bucket({"protect": true, "parent": "${b}"}),
	}) == set()
}

test_protection_is_inherited_at_any_depth if {
	family := {"top": kept, "middle": bucket({"parent": "${top}"})}
	count(edited(object.union(family, {"logs": bucket({"parent": "${middle}"})}), family)) == 1
	edited(object.union(family, {"logs": bucket({"parent": "${middle}", "protect": false})}), family) == set()
}

test_unprotecting_and_changing_take_two_edits if {
	change := {"properties": {"acl": "public-read"}}
	edited({"logs": kept}, {"logs": object.union(bucket({}), change)}) == {
		"this edit both unprotects and changes the protected resource logs",
	}
	edited({"logs": kept}, {"logs": bucket({})}) == set()
	edited({"logs": kept}, {"logs": object.union(kept, change)}) == set()
}

test_a_change_through_a_variable_is_a_change if {
	before := with_variables(true, {"acl": "${level}", "level": "private", "other": 1})
	count(denied(t.updating(before, with_variables(false, {"acl": "${level}", "level": "public-read", "other": 1}), []))) == 1
	denied(t.updating(before, with_variables(false, {"acl": "${level}", "level": "private", "other": 2}), [])) == set()
}

with_variables(protect, variables) := object.union(
	t.program({"logs": {"type": "aws:s3:Bucket", "properties": {"acl": "${acl}"}, "options": {"protect": protect}}}),
	{"program": {"variables": variables}},
)
