package pulwark.tests.data_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

holds(obj, facts) if lib.holds_data(obj) with input as t.deleting(obj, facts)

orders := t.claim("orders")

volume(phase, policy) := t.cluster_wide(t.kube("v1", "PersistentVolume", "disk", {
	"spec": {"persistentVolumeReclaimPolicy": policy},
	"status": {"phase": phase},
}))

test_a_bound_claim_holds_data_unless_a_pod_owns_it if {
	holds(orders, [])
	not holds(t.pending(orders), [])
	not holds(t.owned_by(orders, [t.kube("v1", "Pod", "web", {})]), [])
	not holds(object.union(orders, {"apiVersion": "acme.io/v1"}), [])
}

test_a_volume_holds_data_while_bound_or_retained if {
	holds(volume("Bound", "Delete"), [])
	holds(volume("Released", "Retain"), [])
	not holds(volume("Released", "Delete"), [])
	not holds(volume("Available", "Retain"), [])
}

test_a_crd_holds_its_instances if {
	holds(t.crd, [t.database])
	not holds(t.crd, [t.config_map])
}

test_a_set_holds_the_claims_that_it_would_delete if {
	holds(t.stateful_set("db", "Delete"), [t.claim("data-db-0")])
	not holds(t.stateful_set("db", "Retain"), [t.claim("data-db-0")])
	not holds(t.stateful_set("db", "Delete"), [t.claim("data-db-replica-0"), t.terminating(t.claim("data-db-0"))])
}

test_an_owner_holds_what_goes_with_it_at_any_level if {
	holds(t.database, [t.owned_by(orders, [t.database])])
	holds(t.cluster_wide(t.database), [t.owned_by(orders, [t.database])])
	holds(t.database, [t.owned_by(t.stateful_set("db", "Delete"), [t.database]), t.claim("data-db-0")])
	not holds(t.database, [t.owned_by(t.stateful_set("db", "Retain"), [t.database]), t.claim("data-db-0")])
	shard := t.owned_by(t.kube("acme.io/v1", "Shard", "one", {}), [t.database])
	holds(t.database, [shard, t.owned_by(t.stateful_set("db", "Delete"), [shard]), t.claim("data-db-0")])
}

test_an_earlier_owner_of_the_same_name_is_another if {
	not holds(t.meta(t.database, {"uid": "new"}), [t.owned_by(orders, [t.database])])
}

test_a_claim_goes_only_with_its_last_owner if {
	other := t.named(t.database, "other")
	shared := t.owned_by(orders, [t.database, other])
	not holds(t.database, [shared, other])
	holds(t.database, [shared, t.terminating(other)])
	holds(t.database, [shared, t.owned_by(other, [t.database])])
	holds(t.database, [shared, other, {"unreadable": "Database.acme.io"}])
}

test_a_delete_that_orphans_takes_nothing if {
	request := t.deleting(t.database, [t.owned_by(orders, [t.database])])
	every options in [{"propagationPolicy": "Orphan"}, {"orphanDependents": true}] {
		lib.claims_taken_by(t.database) == set() with input as t.sent(request, {"options": options})
	}
	count(lib.claims_taken_by(t.database)) == 1 with input as t.sent(request, {"options": {"propagationPolicy": "Foreground"}})
}
