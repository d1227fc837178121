package pulwark.rules.protect.protected_replace_test

import data.pulwark.rules.protect.protected_replace as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

old := t.autonamed(t.claim("orders-0000aaaa"))

successor(obj) := t.named(object.remove(obj, ["status"]), replace(obj.metadata.name, "0000aaaa", "1111bbbb"))

replacing(obj, facts) := denied(t.creating(successor(obj), array.concat([obj], facts)))

dry_run(request) := t.sent(t.by_pulumi(request), {"dryRun": true})

applied(manager, fields) := {"manager": manager, "operation": "Apply", "fieldsV1": json.marshal({"f:spec": fields})}

whole := {"f:accessModes": {}, "f:resources": {}, "f:storageClassName": {}}

applied_by(entries) := t.meta(t.claim("orders"), {"managedFields": entries})

test_the_replacement_of_a_guarded_claim_is_refused if {
	replacing(old, []) == {{
		"msg": "this would replace PersistentVolumeClaim shop/orders-0000aaaa, which holds data",
		"fix": concat(" ", [
			"To keep it, undo the change that forces the replacement.",
			"To DESTROY it: kubectl -n shop label persistentvolumeclaim orders-0000aaaa pulwark.dev/protect=false --overwrite",
		]),
		"at_stake": [old],
		"excepted_by": ["protected-delete"],
	}}
	every obj in [t.pending(old), t.disposable(old), t.terminating(old)] {
		replacing(obj, []) == set()
	}
}

test_only_the_same_stem_and_namespace_count if {
	every other in [t.named(old, "orders-eu-0000aaaa"), t.elsewhere(old), t.managed(t.claim("orders-0000aaaa")), successor(old)] {
		denied(t.creating(successor(old), [other])) == set()
	}
}

test_a_config_map_rotates_unless_it_is_protected if {
	settings := t.autonamed(t.named(t.config_map, "settings-0000aaaa"))
	replacing(settings, [t.protected(t.shop)]) == set()
	t.messages(replacing(t.protected(settings), [])) == {"this would replace ConfigMap shop/settings-0000aaaa, which is labelled protected"}
}

test_different_stacks_may_share_a_stem if {
	web := {"apiVersion": "pulumi.com/v1", "kind": "Stack", "metadata": {"namespace": "shop", "name": "web"}}
	request := t.creating(successor(old), [t.made_by(old, "shop/web"), web])
	denied(t.by_run(request)) == set()
	denied(t.sent(request, {"object": t.made_by({}, "shop/api")})) == set()
	count(denied(request)) == 1
	count(denied(t.by_run(t.creating(successor(old), [t.made_by(old, "shop/api")])))) == 1
}

test_a_renamed_stack_is_not_a_different_one if {
	count(denied(t.by_run(t.creating(successor(old), [t.made_by(old, "shop/old-name")])))) == 1
	denied(t.by_run(t.creating(successor(old), [t.made_by(old, "other/gone")]))) == set()
}

test_a_set_that_keeps_its_claims_would_start_on_empty_ones if {
	workload := t.autonamed(t.stateful_set("db-0000aaaa", "Retain"))
	claim := t.claim("data-db-0000aaaa-0")
	t.commands(replacing(workload, [claim])) == {"kubectl -n shop label statefulset db-0000aaaa pulwark.dev/protect=false --overwrite"}
	t.commands(replacing(t.disposable(workload), [claim, t.protected(t.shop)])) == {
		"pulwark allow StatefulSet/db-0000aaaa -n shop --reason intended",
	}
	replacing(t.disposable(workload), [claim]) == set()
	replacing(workload, [t.pending(claim)]) == set()
}

test_an_unreadable_owner_is_known_by_its_claims if {
	database := t.autonamed(t.named(t.database, "main-0000aaaa"))
	claim := t.owned_by(t.claim("orders"), [database])
	unreadable := {"unreadable": "Database.acme.io"}
	t.messages(replacing(database, [claim, unreadable])) == {
		"this would replace Database shop/main-0000aaaa, whose claim orders holds data",
	}
	replacing(database, [t.disposable(claim), unreadable]) == set()
	replacing(database, [t.claim("orders"), unreadable]) == set()
}

test_an_audit_takes_no_stored_object_for_a_replacement if {
	denied(json.remove(t.creating(successor(old), [old]), ["review/uid"])) == set()
}

test_a_dry_run_create_of_a_name_that_exists_is_a_replacement if {
	request := t.creating(t.pending(t.claim("orders")), [t.managed(t.claim("orders"))])
	count(denied(dry_run(request))) == 1
	denied(t.by_pulumi(request)) == set()
	denied(dry_run(object.union(request, {"facts": []}))) == set()
}

test_a_dry_run_apply_under_a_new_manager_is_a_replacement if {
	first := applied("pulumi-kubernetes-99999999", whole)
	request := t.updating(applied_by([first]), applied_by([first, applied("pulumi-kubernetes-0123abcd", whole)]), [])
	count(denied(dry_run(request))) == 1
	denied(t.by_pulumi(request)) == set()
}

test_an_update_an_import_and_a_patch_are_no_replacement if {
	own := applied("pulumi-kubernetes-0123abcd", whole)
	every change in [
		[own, own],
		[applied("kubectl", whole), own],
		[applied("pulumi-kubernetes-99999999", whole), applied("pulumi-kubernetes-0123abcd", {"f:resources": {}})],
	] {
		denied(dry_run(t.updating(t.protected(applied_by([change[0]])), applied_by(sort({change[0], change[1]})), []))) == set()
	}
}
