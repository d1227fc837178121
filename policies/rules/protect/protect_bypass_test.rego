package pulwark.rules.protect.protect_bypass_test

import data.pulwark.rules.protect.protect_bypass as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

found(obj) := t.fields(denied(t.creating(obj, [])))

ignoring(ref) := t.stack({"envRefs": {"PULUMI_OPTION_IGNORE_PROTECT": ref}})

test_a_replace_list_is_refused if {
	stack := t.stack({"updateTemplate": {"spec": {"replace": ["urn:a"]}}})
	found(stack) == {"spec.updateTemplate.spec.replace"}
	t.commands(denied(t.creating(stack, []))) == {"pulwark allow Stack/api -n shop --reason intended --rule protect-bypass"}
	found(t.update({"replace": ["urn:a"]})) == {"spec.replace"}
	found(t.update({"replace": [], "target": ["urn:a"]})) == set()
	found(t.disposable(stack)) == set()
}

test_an_option_is_refused_unless_it_is_off if {
	t.messages(denied(t.creating(ignoring(t.literal("true")), []))) == {"PULUMI_OPTION_IGNORE_PROTECT switches Pulumi's protection off"}
	count(found(ignoring(t.secret_ref("flags")))) == 1
	found(ignoring(t.literal("false"))) == set()
	found(t.stack({"envRefs": {"PULUMI_OPTION_PARALLEL": t.literal("4")}})) == set()
}

test_a_literal_that_the_type_does_not_select_switches_nothing_off if {
	count(found(ignoring(object.union(t.literal("false"), t.secret_ref("flags"))))) == 1
}

test_every_environment_counts if {
	env := {"env": [{"name": "PULUMI_OPTION_REPLACE", "value": "urn:a"}]}
	found(t.with_workspace(env)) == {"spec.workspaceTemplate.spec.env.0"}
	found(t.workspace({"podTemplate": {"spec": {"containers": [env]}}})) == {"spec.podTemplate.spec.containers.0.env.0"}
	found(t.workspace({"envFrom": [{}, {"prefix": "APP_"}, {"prefix": "PULUMI_OPTION_"}]})) == {"spec.envFrom.2"}
}

test_an_update_answers_to_its_stack if {
	update := t.update({"replace": ["urn:a"]})
	denied(t.creating(update, [t.disposable(t.plain)])) == set()
	count(denied(t.creating(t.disposable(update), [t.plain]))) == 1
}

test_a_disposable_twin_cannot_force_a_replacement_in_another_stack if {
	twin := t.disposable(t.named(t.stack({"preview": true}), "pr"))
	update := t.update({"workspaceName": "pr", "replace": ["urn"]})
	t.commands(denied(t.creating(update, [twin, t.plain]))) == {"pulwark allow Stack/api -n shop --reason intended --rule protect-bypass"}
	denied(t.creating(update, [twin, t.disposable(t.plain)])) == set()
}
