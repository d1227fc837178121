package pulwark.rules.destroy.stack_dependency_test

import data.pulwark.rules.destroy.stack_dependency as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

web := t.named(t.stack({"prerequisites": [{"name": "api"}]}), "web")

user := t.stack({"programRef": {"name": "api"}})

test_a_prerequisite_outlives_what_needs_it if {
	denied(t.deleting(t.plain, [t.plain, web])) == {{
		"msg": "Stack shop/api is needed by Stack shop/web",
		"fix": "Delete or change what needs it first",
	}}
	denied(t.deleting(t.plain, [t.elsewhere(web)])) == set()
	denied(t.deleting(t.plain, [t.terminating(web)])) == set()
}

test_a_stack_does_not_hold_itself if {
	looped := t.named(web, "api")
	denied(t.deleting(looped, [looped])) == set()
}

test_a_program_in_use_stays if {
	t.messages(denied(t.deleting(t.program({}), [user]))) == {"Program shop/api is needed by Stack shop/api"}
	denied(t.deleting(t.program({}), [web, t.terminating(user)])) == set()
}

test_a_program_stays_for_a_destroy_that_needs_it if {
	leaving := t.terminating(object.union(user, t.armed))
	known := object.union(leaving, {"status": {"projectInfo": {"name": "api", "runtime": "yaml"}}})
	count(denied(t.deleting(t.program({}), [leaving]))) == 1
	denied(t.deleting(t.program({}), [known])) == set()
	count(denied(t.deleting(t.program({}), [object.union(known, {"spec": {"runProgram": true}})]))) == 1
}
