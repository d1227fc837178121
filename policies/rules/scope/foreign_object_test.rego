package pulwark.rules.scope.foreign_object_test

import data.pulwark.rules.scope.foreign_object as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

web := t.named(t.plain, "web")

removing(creator, facts) := denied(t.by_run(t.deleting(t.made_by(t.config_map, creator), facts)))

test_a_run_does_not_delete_what_another_stack_created if {
	t.messages(removing("shop/web", [web])) == {"Stack shop/api may not delete ConfigMap shop/settings, which Stack shop/web created"}
	t.commands(removing("shop/web", [web])) == {"pulwark allow ConfigMap/settings -n shop --reason intended"}
	removing("shop/api", [t.plain]) == set()
}

test_a_creator_in_another_namespace_is_not_named if {
	t.messages(removing("bank/web", [t.elsewhere(web)])) == {
		"Stack shop/api may not delete ConfigMap shop/settings, which a Stack in another namespace created",
	}
}

test_what_has_no_live_creator_is_anyones if {
	removing("shop/web", []) == set()
	removing("nonsense", [web]) == set()
	denied(t.by_run(t.deleting(t.config_map, [web]))) == set()
}

test_only_runs_are_held if denied(t.deleting(t.made_by(t.config_map, "shop/web"), [web])) == set()
