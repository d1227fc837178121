package pulwark.rules.protect.protected_delete_test

import data.pulwark.rules.protect.protected_delete as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

orders := t.claim("orders")

test_a_protected_object_of_any_kind_stays if {
	denied(t.deleting(t.protected(t.config_map), [])) == {{
		"msg": "ConfigMap shop/settings is labelled protected",
		"fix": "To keep it, leave it in place. To DELETE it: pulwark allow ConfigMap/settings -n shop --reason intended",
		"despite_cleanup": false,
		"excepted_by": [],
	}}
	denied(t.deleting(t.managed(t.config_map), [t.protected(t.shop)])) == set()
}

test_pulumis_data_is_guarded if {
	denied(t.deleting(t.managed(orders), [])) == {{
		"msg": "deleting PersistentVolumeClaim shop/orders would lose the data that it holds",
		"fix": concat(" ", [
			"To keep the data, undo the change that deletes or replaces it, or have Pulumi forget it with retainOnDelete.",
			"To DESTROY it: kubectl -n shop label persistentvolumeclaim orders pulwark.dev/protect=false --overwrite",
		]),
	}}
	every obj in [orders, t.pending(t.managed(orders)), t.disposable(t.managed(orders))] {
		denied(t.deleting(obj, [])) == set()
	}
}

test_a_protected_namespace_covers_anyones_data_and_stacks if {
	every obj in [t.disposable(orders), t.plain] {
		count(denied(t.deleting(obj, [t.protected(t.shop)]))) == 1
	}
}

test_a_guarded_stack_is_left_to_stack_destroy if denied(t.deleting(t.armed, [])) == set()

test_an_owner_of_claims_stays_unless_it_orphans_them if {
	request := t.deleting(t.managed(t.database), [t.owned_by(orders, [t.database])])
	denied(request) == {{
		"msg": "deleting Database shop/main would lose the data in its claims orders",
		"fix": concat(" ", [
			"To keep the data, delete it with --cascade=orphan.",
			"To DESTROY it: kubectl -n shop label database.acme.io main pulwark.dev/protect=false --overwrite",
		]),
	}}
	denied(t.sent(request, {"options": {"propagationPolicy": "Orphan"}})) == set()
}

test_pulumis_crd_with_instances_is_guarded if {
	t.messages(denied(t.deleting(t.managed(t.crd), [t.database]))) == {
		"deleting CustomResourceDefinition databases.acme.io would lose every object of its kind",
	}
	denied(t.deleting(t.managed(t.crd), [])) == set()
}

test_the_garbage_collector_is_told_whose_delete_waits if {
	request := t.deleting(t.protected(t.owned_by(t.config_map, [t.database])), [])
	collector := {"userInfo": {"username": "system:serviceaccount:kube-system:generic-garbage-collector"}}
	t.messages(denied(t.sent(request, collector))) == {
		"ConfigMap shop/settings is labelled protected; its owner Database main may stay terminating until this is settled",
	}
}

test_only_what_could_not_be_seen_outlasts_its_namespace if {
	facts := [t.terminating(t.shop), {"unreadable": "Secret"}]
	[unseen] := sort(denied(t.deleting(t.protected(t.kube("v1", "Secret", "key", {})), facts)))
	[unseen.despite_cleanup, unseen.excepted_by] == [true, ["cascade-delete"]]
	[seen] := sort(denied(t.deleting(t.protected(t.config_map), facts)))
	seen.despite_cleanup == false
}

test_a_claim_does_not_take_a_protected_volume if {
	claim := t.disposable(t.managed(t.volumes_claim))
	t.messages(denied(t.deleting(claim, [t.protected(t.volume("Delete"))]))) == {
		"PersistentVolumeClaim shop/orders would take its protected PersistentVolume with it",
	}
	denied(t.deleting(claim, [t.protected(t.volume("Retain"))])) == set()
	denied(t.deleting(claim, [t.volume("Delete"), t.protected(t.named(t.volume("Delete"), "other"))])) == set()
	count(denied(t.deleting(t.database, [t.owned_by(claim, [t.database]), t.protected(t.volume("Delete"))]))) == 1
}
