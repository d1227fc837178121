package pulwark.tests.managed_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

test_the_providers_managers_are_known_and_the_operator_is_not_one if {
	every name in ["pulumi-kubernetes", "pulumi-kubernetes-0123abcd", "pulumi-resource-kubernetes", "pulumi-resource-kubernetes.exe"] {
		lib.pulumi_manager(name)
	}
	not lib.pulumi_manager("pulumi-kubernetes-operator")
}

test_a_mark_counts_unless_a_controller_copied_it if {
	every marks in [
		{"labels": {"pulwark.dev/managed": "true"}}, {"labels": {"app.kubernetes.io/managed-by": "pulumi"}},
		{"annotations": {"pulumi.com/autonamed": "true"}}, {"annotations": {"pulumi.com/patchFieldManager": "team"}},
	] {
		obj := t.meta(t.config_map, marks)
		lib.managed(obj)
		not lib.managed(t.meta(obj, {"ownerReferences": [{"controller": true}]}))
		not lib.managed(object.union(obj, {"kind": "Endpoints"}))
	}
	lib.managed(t.managed(t.config_map))
	not lib.managed(t.config_map)
}

test_a_request_is_pulumis_by_its_manager_or_its_pod if {
	request := t.creating(t.meta(t.config_map, {"annotations": {"pulumi.com/patchFieldManager": "team"}}), [])
	lib.by_pulumi with input as t.by_pulumi(request)
	lib.by_pulumi with input as t.sent(request, {"options": {"fieldManager": "team"}})
	lib.by_pulumi with input as t.by_run(request)
	not lib.by_pulumi with input as t.sent(request, {"options": {"fieldManager": "kubectl"}})
}

test_a_run_needs_a_real_workspace_in_its_tokens_namespace if {
	request := t.by_run(t.creating(t.elsewhere(t.config_map), []))
	lib.run == {"namespace": "shop", "name": "api", "id": "shop/api"} with input as request
	not lib.run with input as object.union(request, {"facts": [t.elsewhere(t.workspace({}))]})
	not lib.run with input as t.sent(request, {"userInfo": {"username": "dev"}})
}
