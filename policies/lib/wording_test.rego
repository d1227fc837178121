package pulwark.tests.wording_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

release(obj, facts) := command if {
	command := lib.release_command(obj) with input as t.deleting(obj, facts)
}

allow_new(obj) := command if {
	command := lib.allow_command([obj]) with input as t.creating(obj, [])
}

test_a_long_list_is_cut_short if {
	lib.summary({"b", "a"}) == "a, b"
	lib.summary({"g", "f", "e", "d", "c", "b", "a"}) == "a, b, c, d, e and 2 more"
}

test_a_name_stays_one_word_of_a_command if {
	lib.shell_word("system:reader") == "system:reader"
	lib.shell_word("it's $HOME") == `'it'\''s $HOME'`
}

test_a_label_frees_an_owner_with_its_guarded_claims if {
	claims := [t.owned_by(claim, [t.database]) | some claim in [t.managed(t.claim("orders")), t.claim("unguarded")]]
	release(t.managed(t.database), claims) == concat(" ", [
		"kubectl -n shop label database.acme.io/main persistentvolumeclaim/orders",
		"pulwark.dev/protect=false --overwrite",
	])
}

test_an_exception_covers_all_that_the_garbage_collector_will_ask_for if {
	facts := [t.protected(t.shop), t.owned_by(t.stateful_set("db", "Delete"), [t.database]), t.claim("data-db-0")]
	release(t.database, facts) == "pulwark allow Database/main StatefulSet/db PersistentVolumeClaim/data-db-0 -n shop --reason intended"
}

test_an_exception_covers_the_name_of_the_next_try if {
	allow_new(t.meta(t.plain, {"name": "api-x7k2p", "generateName": "api-"})) == "pulwark allow 'Stack/api-*' -n shop --reason intended"
	allow_new(t.autonamed(t.named(t.plain, "api-0123abcd"))) == "pulwark allow 'Stack/api-????????' -n shop --reason intended"
	allow_new(t.plain) == "pulwark allow Stack/api -n shop --reason intended"
}

test_a_custom_kind_called_namespace_is_named_with_its_group if {
	allow_new(t.kube("bus.test/v1", "Namespace", "shop", {})) == "pulwark allow Namespace.bus.test/shop -n shop --reason intended"
}

test_an_empty_allow_list_offers_nothing if {
	lib.use_one_of(["a", "b"]) == "Use one of: a, b"
	startswith(lib.use_one_of([]), "None is allowed")
}
