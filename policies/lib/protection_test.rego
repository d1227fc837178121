package pulwark.tests.protection_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

level(obj, facts) := found if {
	found := lib.level(obj) with input as t.deleting(obj, facts)
} else := "none"

orders := t.managed(t.claim("orders"))

test_the_label_gives_three_levels if {
	[level(obj, []) | some obj in [t.protected(orders), orders, t.disposable(orders)]] == ["protected", "guarded", "disposable"]
	level(t.labelled(orders, "no"), []) == "guarded"
	level(t.armed, []) == "guarded"
	level(t.claim("orders"), []) == "none"
}

test_a_protected_namespace_covers_stacks_and_data_whatever_they_say if {
	[level(t.disposable(obj), [t.protected(t.shop)]) | some obj in [orders, t.plain, t.config_map]] == ["protected", "protected", "none"]
}

test_another_groups_stack_is_no_stack if {
	level(object.union(t.armed, {"apiVersion": "acme.io/v1"}), [t.protected(t.shop)]) == "none"
}

test_a_disposable_namespace_frees_all_but_the_protected if {
	[level(obj, [t.disposable(t.shop)]) | some obj in [orders, t.protected(orders)]] == ["disposable", "protected"]
}

test_the_setting_unlabelled_frees_the_guarded if {
	lib.disposable(orders) with input as object.union(t.deleting(orders, []), {"settings": {"unlabelled": "disposable"}})
}

test_a_stack_frees_what_it_created_once_it_is_disposable_or_its_delete_is_admitted if {
	made := t.made_by(orders, "bank/api")
	bank := t.named(t.shop, "bank")
	level(made, [t.elsewhere(t.disposable(t.plain))]) == "disposable"
	level(made, [t.elsewhere(t.terminating(t.armed))]) == "disposable"
	level(made, [t.elsewhere(t.plain), t.disposable(bank)]) == "disposable"
	level(made, [t.elsewhere(t.terminating(t.plain))]) == "guarded"
	level(made, [t.elsewhere(t.disposable(t.plain)), t.protected(bank)]) == "guarded"
	level(made, [t.elsewhere(t.protected(t.plain)), t.disposable(bank)]) == "guarded"
}

test_the_owner_of_a_protected_claim_is_protected if {
	claim := t.owned_by(orders, [t.database])
	level(t.disposable(t.database), [t.protected(claim)]) == "protected"
	level(t.cluster_wide(t.database), [claim, t.protected(t.shop)]) == "protected"
	lib.why_protected(t.database) == "owns a protected claim" with input as t.deleting(t.database, [t.protected(claim)])
}

test_endpoints_only_copy_the_label if level(t.protected(t.kube("v1", "Endpoints", "web", {})), []) == "none"
