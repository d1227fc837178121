package pulwark.rules.destroy.stack_destroy_test

import data.pulwark.rules.destroy.stack_destroy as rule
import data.pulwark.tests.given_test as t

releasing := "pulwark allow Stack/api -n shop --reason intended --rule stack-destroy --rule protected-delete"

denied(request) := findings if {
	findings := rule.deny with input as request
}

destroy := t.update({"type": "destroy"})

test_deleting_an_armed_stack_is_refused if {
	denied(t.deleting(t.armed, [])) == {{
		"msg": "deleting Stack shop/api would destroy every resource of acme/api/prod",
		"fix": concat(" ", [
			"To keep them, set spec.destroyOnFinalize to false first.",
			"To DESTROY them: kubectl -n shop label stack api pulwark.dev/protect=false --overwrite",
		]),
	}}
	denied(t.deleting(t.plain, [])) == set()
	denied(t.deleting(t.stack({"destroyOnFinalize": true, "preview": true}), [])) == set()
	denied(t.deleting(t.disposable(t.armed), [])) == set()
}

test_only_an_exception_frees_a_stack_in_a_protected_namespace if {
	t.commands(denied(t.deleting(t.disposable(t.armed), [t.protected(t.shop)]))) == {releasing}
}

test_a_template_of_type_destroy_is_refused_even_on_a_preview if {
	stack := t.stack({"preview": true, "updateTemplate": {"spec": {"type": "destroy"}}})
	findings := denied(t.creating(stack, []))
	t.messages(findings) == {"an update of type destroy would destroy every resource of acme/api/prod"}
	t.fields(findings) == {"spec.updateTemplate.spec.type"}
	t.commands(findings) == {"pulwark allow Stack/api -n shop --reason intended --rule stack-destroy"}
	denied(t.creating(t.disposable(stack), [])) == set()
}

test_an_update_answers_to_its_stack_not_to_its_own_label if {
	findings := denied(t.creating(t.disposable(destroy), [t.plain]))
	t.messages(findings) == {"an update of type destroy would destroy every resource of acme/api/prod, which Stack shop/api manages"}
	t.commands(findings) == {"kubectl -n shop label stack api pulwark.dev/protect=false --overwrite"}
	denied(t.creating(destroy, [t.disposable(t.plain)])) == set()
	denied(t.creating(t.update({}), [t.plain])) == set()
}

test_an_update_without_a_stack_name_answers_to_the_stack_of_its_workspace if {
	count(denied(t.creating(t.disposable(json.remove(destroy, ["spec/stackName"])), [t.plain]))) == 1
}

test_the_destroy_after_an_admitted_delete_passes if {
	denied(t.creating(destroy, [t.terminating(t.protected(t.armed)), t.named(t.plain, "twin")])) == set()
	count(denied(t.creating(destroy, [t.terminating(t.plain)]))) == 1
}

test_an_update_for_no_stack_answers_for_itself if {
	t.messages(denied(t.creating(json.remove(destroy, ["spec/stackName"]), []))) == {
		"an update of type destroy would destroy every resource of its stack",
	}
	denied(t.creating(t.disposable(destroy), [t.named(t.stack({"stack": "acme/api/dev"}), "dev")])) == set()
}

test_a_borrowed_workspace_does_not_reach_a_kept_stack if {
	kept := t.named(t.plain, "kept")
	every borrowed in [
		t.workspace({}),
		t.disposable(t.stack({"preview": true})),
		t.disposable(t.stack({"stack": "acme/api/dev"})),
	] {
		every name in ["acme/api/prod", "prod"] {
			update := t.disposable(t.update({"type": "destroy", "stackName": name}))
			count(denied(t.creating(update, [borrowed, kept]))) == 1
			denied(t.creating(update, [borrowed, t.disposable(kept)])) == set()
		}
	}
}

test_a_namesake_on_another_backend_is_another_stack if {
	own := t.disposable(t.stack({"stack": "prod"}))
	count(denied(t.creating(destroy, [own, t.named(t.plain, "kept")]))) == 1
	denied(t.creating(destroy, [own, t.named(t.stack({"backend": "s3://state"}), "kept")])) == set()
}

test_a_finished_update_loses_its_finalizer_but_takes_no_new_orders if {
	leaving := t.terminating(destroy)
	denied(t.updating(leaving, leaving, [])) == set()
	count(denied(t.updating(t.terminating(t.update({})), leaving, []))) == 1
}

test_an_update_without_a_spec_passes if denied(t.creating(object.remove(destroy, ["spec"]), [t.plain])) == set()
