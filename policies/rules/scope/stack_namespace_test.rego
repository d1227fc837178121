package pulwark.rules.scope.stack_namespace_test

import data.pulwark.rules.scope.stack_namespace as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

judged(allowed, obj) := denied(t.under({"allowed": allowed}, t.creating(obj, [])))

test_a_stack_outside_the_list_is_refused if {
	judged(["team-*"], t.plain) == {{
		"msg": "Stacks may not run in namespace shop",
		"field": "metadata.namespace",
		"fix": "Use a namespace that the rule's parameter allowed lists",
	}}
	judged(["team-*", "sh*"], t.plain) == set()
	judged(["*"], t.plain) == set()
}

test_a_workspace_and_an_update_count_too if {
	count(judged([], t.workspace({}))) == 1
	count(judged([], t.update({}))) == 1
}

test_the_finalizer_of_an_update_that_is_gone_comes_off if judged([], object.remove(t.update({}), ["spec"])) == set()
