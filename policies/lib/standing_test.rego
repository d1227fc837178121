package pulwark.tests.standing_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

standing(obj, facts) := found if {
	found := lib.standing with input as t.creating(obj, facts)
}

needy := t.stack({
	"destroyOnFinalize": true, "serviceAccountName": "deployer", "programRef": {"name": "api"},
	"fluxSource": {"sourceRef": {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "Bucket", "name": "api"}},
})

test_an_object_stands_by_its_level_and_creator if {
	found := standing(t.made_by(t.managed(t.claim("orders")), "shop/api"), [])
	[found.level, found.creator, found.managed] == ["guarded", "shop/api", true]
	not standing(t.config_map, []).level
	not standing(t.made_by(t.config_map, "shop/api"), []).creator
}

test_the_label_false_shows_unless_the_namespace_outweighs_it if {
	standing(t.disposable(t.plain), []).level == "disposable"
	standing(t.disposable(t.plain), [t.protected(t.shop)]).level == "protected"
}

test_an_armed_stack_lacks_what_its_destroy_needs_and_is_gone if {
	standing(needy, []).lacks == {"ServiceAccount shop/deployer", "Program shop/api", "Bucket shop/api"}
	standing(needy, [t.program({}), {"unreadable": "Bucket.source.toolkit.fluxcd.io"}]).lacks == {"ServiceAccount shop/deployer"}
	standing(object.union(needy, {"status": {"projectInfo": {"name": "api"}}}), []).lacks == {"ServiceAccount shop/deployer"}
}
