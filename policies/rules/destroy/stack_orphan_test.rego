package pulwark.rules.destroy.stack_orphan_test

import data.pulwark.rules.destroy.stack_orphan as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

released := t.terminating(t.armed)

held := t.meta(released, {"finalizers": ["finalizer.stack.pulumi.com"]})

after(type, state) := object.union(held, {"status": {"lastUpdate": {"type": type, "state": state}}})

test_a_finalizer_taken_off_early_is_found if {
	denied(t.updating(held, released, [])) == {{
		"msg": "Stack shop/api loses its finalizer before its destroy has succeeded, so the resources of acme/api/prod are left behind",
		"field": "metadata.finalizers",
		"fix": "Let the destroy finish. To keep the resources on purpose, set spec.destroyOnFinalize to false instead",
	}}
	denied(t.updating(held, held, [])) == set()
}

test_only_a_successful_destroy_frees_the_finalizer if {
	denied(t.updating(after("destroy", "succeeded"), released, [])) == set()
	count(denied(t.updating(after("destroy", "failed"), released, []))) == 1
	count(denied(t.updating(after("up", "succeeded"), released, []))) == 1
}

test_a_disarmed_stack_may_go if denied(t.updating(held, t.terminating(t.plain), [])) == set()
