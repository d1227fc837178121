package pulwark.lib.preview_test

import data.pulwark.lib.preview

# Steps for these tests and for those of the preview rules.

root := urn("pulumi:pulumi:Stack", "shop-prod")

urn(token, name) := sprintf("urn:pulumi:prod::shop::%s::%s", [token, name])

provider(name) := urn("pulumi:providers:aws", name)

step(op, token, name, more) := object.union_n([base, _states(op), more]) if {
	base := {
		"op": op, "urn": urn(token, name), "type": regex.replace(token, `.*\$`, ""), "name": name,
		"parent": root, "provider": provider("default"), "custom": true,
		"destroys": op in {"delete", "replace"}, "replaceReasons": [], "diffs": [],
	}
}

_states(op) := {key: {"protect": false, "provider": provider("default"), "providerId": "1", "id": "old"} |
	some key in object.get({"create": ["new"], "delete": ["old"]}, op, ["old", "new"])
}

bucket(op, name, more) := step(op, "aws:s3/bucket:Bucket", name, more)

queue(op, name, more) := step(op, "aws:sqs/queue:Queue", name, more)

component(op, name) := object.remove(step(op, "acme:index:App", name, {}), ["custom", "provider"])

kube(op, group, kind, name, more) := step(
	op, sprintf("kubernetes:%s/v1:%s", [object.get({"": "core"}, group, group), kind]), name,
	object.union({"old": {"object": {"group": group, "kind": kind, "namespace": "shop", "name": name}}}, more),
)

claim(op, name, more) := kube(op, "", "PersistentVolumeClaim", name, more)

namespace(op, more) := json.remove(kube(op, "", "Namespace", "shop", more), ["old/object/namespace"])

labelled(value) := {"old": {"object": {"labels": {"pulwark.dev/protect": value}}}}

protected := {"old": {"protect": true}}

given(steps) := {
	"preview": {"format": "events", "project": "shop", "stack": "prod", "unlisted": 0, "steps": steps},
	"settings": {"disposable": false},
	"excepted": set(),
	"parameters": {"max": 20, "types": []},
}

given_and(steps, more) := object.union(given(steps), more)

_why(steps) := cause.why if {
	cause := preview.cause(steps[0]) with input as given(steps)
}

_undeclared := "the program no longer declares it"

test_a_replace_names_what_forces_it if {
	moved := {"replaceReasons": ["region"], "diffs": ["region", "tags"]}
	_why([bucket("replace", "logs", moved)]) == "a change to region forces it"
	_why([bucket("replace", "logs", {"diffs": ["tags"]})]) == "a change to tags forces it"
	_why([bucket("replace", "logs", {"replaceReasons": ["id"]})]) == "--replace or a taint forces it"
	_why([bucket("replace", "logs", {"imports": true})]) == "its import option names another resource"
	_why([bucket("replace", "logs", {})]) == "the preview gives no reason"
}

test_a_replace_names_the_provider_change_that_forces_it if {
	upgrade := {"new": {"provider": provider("default_7_0_0")}}
	changed := "the aws provider changes from default to default_7_0_0"
	_why([bucket("replace", "logs", upgrade)]) == changed
	_why([bucket("replace", "logs", object.union(upgrade, {"imports": true, "diffs": ["tags"]}))]) == changed

	moved := bucket("replace", "logs", {"new": {"providerId": "2"}})
	_why([moved]) == "a change to its settings replaces the aws provider default"
	region := step("replace", "pulumi:providers:aws", "default", {"replaceReasons": ["region"]})
	_why([moved, region]) == "a change to region replaces the aws provider default"

	bare := json.remove(bucket("replace", "logs", {"replaceReasons": ["provider"]}), ["new", "old/provider"])
	_why([bare]) == "its provider changes"
}

test_a_new_provider_version_is_not_blamed_for_a_changed_property if {
	upgrade := {"diffs": ["bucket"], "new": {"provider": provider("default_7_0_0")}}
	_why([bucket("replace", "logs", upgrade)]) == "a change to bucket forces it"
}

test_a_delete_and_a_create_of_one_type_look_like_a_rename if {
	steps := [bucket("delete", "logs", {}), bucket("create", "audit", {})]
	preview.cause(steps[0]) == {
		"why": "it looks renamed to audit, with no alias",
		"keep": sprintf(`To lose nothing, give audit the option aliases: ["%s"]`, [steps[0].urn]),
	} with input as given(steps)
}

test_among_several_a_rename_is_known_by_its_name_or_its_object if {
	moved := step("create", "acme:index:App$aws:s3/bucket:Bucket", "logs", {})
	contains(_why([bucket("delete", "logs", {}), bucket("create", "audit", {}), moved]), "renamed to logs")
	_why([bucket("delete", "logs", {}), bucket("create", "a", {}), bucket("create", "b", {})]) == _undeclared

	orders := {"inputs": {"metadata": {"name": "orders"}}}
	old := claim("delete", "orders", {"old": orders})
	other := claim("create", "cache", {"new": {"inputs": {"metadata": {"name": "cache"}}}})
	contains(_why([old, other, claim("create", "sales", {"new": orders})]), "renamed to sales")
	_why([old, other]) == _undeclared
}

test_a_child_goes_because_its_parent_does if {
	app := component("delete", "api")
	child := bucket("delete", "logs", {"parent": app.urn})
	_why([child, app]) == "its parent acme:index:App api is being deleted"
	_why([child, app, component("create", "web")]) == "its parent acme:index:App api looks renamed to web, with no alias"
	_why([child, component("same", "api")]) == _undeclared

	stack := step("delete", "pulumi:pulumi:Stack", "shop-prod", {})
	_why([bucket("delete", "logs", {}), stack]) == "the whole stack is being destroyed"
}

test_a_leftover_says_where_it_comes_from if {
	contains(_why([bucket("delete", "logs", {"leftover": true})]), "an earlier update")
}

test_a_flag_is_quoted_for_a_shell if {
	preview.allow(`a$b'c`) == `--allow 'a$b'\''c'`
}

test_a_fix_lists_a_few_flags_in_full if {
	steps := [{"urn": sprintf("u%d", [n])} | some n in numbers.range(1, 21)]
	preview.to_destroy(array.slice(steps, 0, 2)) == "To DESTROY them, check again with --allow 'u1' --allow 'u2'"
	endswith(preview.to_destroy(steps), "--allow 'u4' --allow 'u5'")
}

test_a_name_may_hold_the_separator_of_a_urn if {
	preview.title_of(urn("a:b:C$d:e:F", "x::y")) == "d:e:F x::y"
}

test_grouping_keeps_the_order_of_values if {
	preview.grouped([["b", 3], ["a", 2], ["b", 1]]) == {"a": [2], "b": [3, 1]}
	preview.grouped([]) == {}
}

test_a_group_leaves_out_what_has_no_value_at_the_path if {
	members := [{"a": {"b": 2}}, {"a": {"b": false}}, {"a": "text"}, {}, {"a": {"b": 2}, "last": true}]
	pulwark.group(members, ["a", "b"]) == {2: [members[0], members[4]], false: [members[1]]}
	preview.having(members, ["a", "b"], 3) == []
}

test_a_group_tells_apart_keys_made_of_the_same_parts if {
	pairs := [[["a", "b"], 1], [["b", "a"], 2], [["a", "b"], 3]]
	preview.grouped(pairs) == {["a", "b"]: [1, 3], ["b", "a"]: [2]}
}
