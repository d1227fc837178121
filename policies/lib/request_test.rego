package pulwark.tests.request_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

test_the_subject_of_a_delete_is_the_old_object if {
	lib.subject == t.plain with input as t.deleting(t.plain, [])
	lib.subject == t.armed with input as t.updating(t.plain, t.armed, [])
}

test_a_namespace_is_in_no_namespace if {
	lib.namespace == "" with input as t.sent(t.creating(t.shop, []), {"namespace": "shop"})
	lib.namespace == "shop" with input as t.creating(t.kube("bus.test/v1", "Namespace", "events", {}), [])
}

test_only_the_operators_groups_have_its_kinds if {
	lib.operator_kind == "Stack" with input as t.creating(t.plain, [])
	not lib.operator_kind with input as t.creating(t.kube("acme.io/v1", "Stack", "api", {}), [])
}

test_a_delete_is_clean_up_once_the_object_or_its_namespace_terminates if {
	phase := {"status": {"phase": "Terminating"}}
	lib.cleanup with input as t.deleting(t.terminating(t.plain), [])
	lib.cleanup with input as t.deleting(t.plain, [object.union(t.shop, phase)])
	not lib.cleanup with input as t.deleting(t.plain, [t.shop])
	not lib.cleanup with input as t.deleting(t.kube("bus.test/v1", "Namespace", "events", phase), [])
}

test_an_object_without_a_name_goes_by_its_prefix if lib.name_of({"metadata": {"generateName": "api-"}}) == "api-"

test_text_at_gives_nothing_but_text if {
	[lib.text_at(obj, ["a", "b"]) | some obj in [{"a": {"b": "c"}}, {"a": {"b": 1}}, {"a": "b"}, null]] == ["c", "", "", ""]
}
