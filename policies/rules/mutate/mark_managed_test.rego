package pulwark.rules.mutate.mark_managed_test

import data.pulwark.rules.mutate.mark_managed as rule
import data.pulwark.tests.given_test as t

patched(request) := operations if {
	operations := rule.patch with input as request
}

label := {"op": "add", "path": "/metadata/labels/pulwark.dev~1managed", "value": "true"}

creator(id) := {"op": "add", "path": "/metadata/annotations/pulwark.dev~1stack", "value": id}

marked := t.made_by(t.meta(t.config_map, {"labels": {"pulwark.dev/managed": "true"}}), "bank/core")

test_what_pulumi_creates_is_labelled if {
	patched(t.by_pulumi(t.creating(t.config_map, []))) == {label}
	patched(t.creating(t.config_map, [])) == set()
}

test_a_run_signs_its_own_name_whatever_the_object_says if {
	patched(t.by_run(t.creating(marked, []))) == {label, creator("shop/api")}
}

test_an_update_or_a_patch_adopts_nothing if patched(t.by_run(t.updating(t.config_map, t.config_map, []))) == set()

test_a_change_to_the_marks_is_undone if {
	patched(t.by_run(t.updating(marked, t.config_map, []))) == {label, creator("bank/core")}
}

test_marks_that_another_writer_brings_are_removed if {
	removals := {{"op": "remove", "path": label.path}, {"op": "remove", "path": creator("").path}}
	patched(t.creating(marked, [])) == removals
	patched(t.updating(t.config_map, marked, [])) == removals
}

test_a_question_about_access_is_left_alone if {
	patched(t.by_run(t.creating(t.kube("authorization.k8s.io/v1", "SelfSubjectAccessReview", "", {}), []))) == set()
}
