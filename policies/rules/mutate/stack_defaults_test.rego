package pulwark.rules.mutate.stack_defaults_test

import data.pulwark.rules.mutate.stack_defaults as rule
import data.pulwark.tests.given_test as t

filled(defaults, spec) := added if {
	request := t.under(defaults, t.creating(t.stack(spec), []))
	added := {operation.path: operation.value | some operation in rule.patch} with input as request
}

test_by_default_nothing_is_filled if filled({}, {}) == {}

test_an_absent_field_is_filled_and_an_explicit_false_kept if {
	filled({"refresh": true, "spec": {"backend": "s3://state"}}, {}) == {"/spec/refresh": true, "/spec/backend": "s3://state"}
	filled({"refresh": true}, {"refresh": false}) == {}
}

test_objects_are_merged if {
	filled({"config": {"a/b": "1", "c": "2"}}, {"config": {"c": "3"}}) == {"/spec/config/a~1b": "1"}
}

test_a_list_or_a_reference_is_kept_whole if {
	filled({"environment": ["a", "b"]}, {"environment": ["c"]}) == {}
	filled({"envRefs": {"TOKEN": t.secret_ref("team")}}, {"envRefs": {"TOKEN": t.literal("")}}) == {}
}

test_git_settings_go_only_where_they_fit if {
	defaults := {"branch": "main", "shallow": true}
	filled(defaults, {"projectRepo": "https://git.test/api"}) == {"/spec/branch": "main", "/spec/shallow": true}
	filled(defaults, {"projectRepo": "https://git.test/api", "commit": "abc"}) == {"/spec/shallow": true}
	filled(defaults, {"programRef": {"name": "api"}}) == {}
}

test_an_element_of_a_list_is_never_merged if filled({"prerequisites": [{"name": "a"}]}, {"prerequisites": [{}]}) == {}
