package pulwark.rules.destroy.destroy_on_finalize_test

import data.pulwark.rules.destroy.destroy_on_finalize as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

warned(request) := findings if {
	findings := rule.warn with input as request
}

test_arming_a_protected_stack_is_refused if {
	denied(t.creating(t.protected(t.armed), [])) == {{
		"msg": "Stack shop/api is labelled protected, so deleting it must not destroy acme/api/prod",
		"field": "spec.destroyOnFinalize",
		"fix": concat(" ", [
			"Set spec.destroyOnFinalize to false. To arm it anyway:",
			"pulwark allow Stack/api -n shop --reason intended --rule destroy-on-finalize",
		]),
	}}
	denied(t.creating(t.protected(t.plain), [])) == set()
}

test_a_protected_namespace_outweighs_the_stacks_own_label if {
	count(denied(t.updating(t.plain, t.disposable(t.armed), [t.protected(t.shop)]))) == 1
	denied(t.updating(t.plain, t.armed, [t.shop])) == set()
}

test_ending_a_preview_arms_too if {
	previewing := t.protected(t.stack({"destroyOnFinalize": true, "preview": true, "updateTemplate": {"spec": {"type": "up"}}}))
	denied(t.creating(previewing, [])) == set()
	count(denied(t.updating(previewing, t.protected(t.armed), []))) == 1
}

test_an_armed_stack_may_be_given_protection if {
	request := t.updating(t.armed, t.protected(t.armed), [])
	denied(request) == set()
	{finding.fix | some finding in warned(request)} == {
		concat(" ", [
			"Pulwark will refuse the delete until you run:",
			"pulwark allow Stack/api -n shop --reason intended --rule stack-destroy --rule protected-delete",
		]),
	}
}

test_arming_a_terminating_stack_is_refused_unless_it_is_disposable if {
	request := t.updating(t.terminating(t.plain), t.terminating(t.armed), [])
	t.messages(denied(request)) == {"Stack shop/api is being deleted, so arming it would destroy every resource of acme/api/prod now"}
	t.commands(denied(request)) == {"kubectl -n shop label stack api pulwark.dev/protect=false --overwrite"}
	denied(object.union(request, {"facts": [t.disposable(t.shop)]})) == set()
}

test_an_armed_stack_loses_its_finalizer_in_silence if {
	request := t.updating(t.terminating(t.armed), t.terminating(t.armed), [t.protected(t.shop)])
	denied(request) | warned(request) == set()
}

test_a_guarded_stack_gets_a_warning if {
	t.messages(warned(t.creating(t.armed, []))) == {"Stack shop/api is armed: deleting it will destroy every resource of acme/api/prod"}
	warned(t.creating(t.disposable(t.armed), [])) == set()
	warned(t.creating(t.protected(t.armed), [])) == set()
	warned(t.creating(t.plain, [])) == set()
}
