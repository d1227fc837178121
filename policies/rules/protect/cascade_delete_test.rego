package pulwark.rules.protect.cascade_delete_test

import data.pulwark.rules.protect.cascade_delete as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

closing(facts) := denied(t.deleting(t.shop, facts))

pulumis_closing(facts) := denied(t.deleting(t.managed(t.shop), facts))

orders := t.claim("orders")

mounts := {"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "orders"}}]}}

test_a_namespace_with_guarded_data_names_it if {
	closing([t.managed(orders), t.config_map]) == {{
		"msg": "deleting Namespace shop would take with it PersistentVolumeClaim shop/orders (holds data)",
		"fix": concat(" ", [
			"To keep them, leave it in place, or move them first.",
			"To DESTROY them: kubectl label namespace shop pulwark.dev/protect=false --overwrite",
		]),
		"at_stake": {t.managed(orders)},
	}}
	closing([t.managed(orders), t.disposable(t.shop)]) == set()
}

test_a_namespace_with_nothing_to_lose_may_go if {
	closing([orders, t.plain, t.managed(t.config_map), t.managed(t.pending(t.claim("new"))), t.elsewhere(t.armed)]) == set()
}

test_a_protected_object_holds_even_a_disposable_namespace if {
	findings := closing([t.protected(t.config_map), t.disposable(t.shop)])
	t.messages(findings) == {"deleting Namespace shop would take with it ConfigMap shop/settings (protected)"}
	t.commands(findings) == {"pulwark allow Namespace/shop --reason intended"}
	closing([t.terminating(t.protected(t.config_map))]) == set()
}

test_a_protected_namespace_names_its_stacks_and_data if {
	t.messages(closing([t.protected(t.shop), t.plain, t.disposable(orders), t.config_map])) == {
		"deleting Namespace shop would take with it PersistentVolumeClaim shop/orders (protected), Stack shop/api (protected)",
	}
}

test_any_armed_stack_holds_its_namespace if {
	every stack in [t.armed, t.disposable(t.armed), t.terminating(t.armed)] {
		t.messages(closing([stack])) == {"deleting Namespace shop would take with it Stack shop/api (armed)"}
	}
}

test_the_claims_of_pulumis_workloads_count if {
	every pair in [
		[t.stateful_set("db", "Retain"), t.claim("data-db-0")],
		[t.kube("apps/v1", "Deployment", "web", {"spec": {"template": mounts}}), orders],
		[t.kube("batch/v1", "CronJob", "backup", {"spec": {"jobTemplate": {"spec": {"template": mounts}}}}), orders],
		[t.database, t.owned_by(orders, [t.database])],
	] {
		count(closing([t.managed(pair[0]), pair[1]])) == 1
		closing([t.disposable(t.managed(pair[0])), pair[1]]) == set()
		closing(pair) == set()
	}
}

test_a_workload_counts_through_its_owner if {
	pod := t.owned_by(t.kube("v1", "Pod", "main-1", mounts), [t.database])
	count(closing([t.managed(t.database), pod, orders])) == 1
	closing([t.managed(t.database), pod, t.claim("other")]) == set()
}

test_pulumis_namespace_keeps_the_claims_that_a_deleted_set_left if {
	count(pulumis_closing([t.claim("data-db-0")])) == 1
	pulumis_closing([orders]) == set()
	pulumis_closing([t.claim("data-db-0"), t.stateful_set("db", "Retain")]) == set()
}

test_a_passing_user_does_not_hide_what_a_deleted_set_left if {
	mounted := {"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data-db-0"}}]}}
	every user in [
		t.kube("v1", "Pod", "db-0", mounted),
		t.kube("batch/v1", "Job", "backup", {"spec": {"template": mounted}}),
		t.terminating(t.stateful_set("db", "Retain")),
	] {
		count(pulumis_closing([t.claim("data-db-0"), user])) == 1
	}
	pulumis_closing([t.claim("data-db-0"), t.kube("apps/v1", "Deployment", "web", {"spec": {"template": mounted}})]) == set()
}

test_a_stored_namespace_with_no_manager_may_be_pulumis if {
	bare := t.meta(t.shop, {"creationTimestamp": "2026-01-01T00:00:00Z"})
	count(denied(t.deleting(bare, [t.claim("data-db-0")]))) == 1
	denied(t.deleting(bare, [orders])) == set()
	denied(t.deleting(t.meta(bare, {"managedFields": [{"manager": "kubectl-create"}]}), [t.claim("data-db-0")])) == set()
}

test_where_pulumi_deploys_an_unreadable_owner_counts_as_pulumis if {
	facts := [t.owned_by(orders, [t.database]), {"unreadable": "Database.acme.io"}]
	count(pulumis_closing(facts)) == 1
	count(closing(array.concat(facts, [t.meta(t.config_map, {"labels": {"pulwark.dev/managed": "true"}})]))) == 1
	closing(facts) == set()
}

test_a_crd_keeps_its_protected_and_guarded_instances if {
	findings := denied(t.deleting(t.disposable(t.crd), [t.protected(t.database)]))
	t.messages(findings) == {"deleting CustomResourceDefinition databases.acme.io would take with it Database shop/main (protected)"}
	t.commands(findings) == {"pulwark allow CustomResourceDefinition/databases.acme.io --reason intended"}
	count(denied(t.deleting(t.crd, [t.managed(t.database), t.owned_by(orders, [t.database])]))) == 1
	denied(t.deleting(t.crd, [t.managed(t.database), orders])) == set()
}

test_the_stack_crd_keeps_a_guarded_stack if {
	stacks := object.union(t.crd, {"spec": {"group": "pulumi.com", "names": {"kind": "Stack"}}})
	count(denied(t.deleting(stacks, [t.armed]))) == 1
	denied(t.deleting(stacks, [t.disposable(t.armed)])) == set()
}

test_pulumis_crd_with_unreadable_instances_stays if {
	facts := [{"unreadable": "Database.acme.io"}]
	t.commands(denied(t.deleting(t.managed(t.crd), facts))) == {
		"kubectl label customresourcedefinition databases.acme.io pulwark.dev/protect=false --overwrite",
	}
	denied(t.deleting(t.disposable(t.managed(t.crd)), facts)) == set()
	denied(t.deleting(t.crd, facts)) == set()
}

test_a_claim_that_would_take_a_protected_volume_holds_its_namespace if {
	count(closing([t.disposable(t.volumes_claim), t.protected(t.volume("Delete"))])) == 1
	closing([t.volumes_claim, t.protected(t.volume("Retain"))]) == set()
}
