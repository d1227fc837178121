package pulwark.tests.stack_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

backend_variable(value) := {"name": "PULUMI_BACKEND_URL", "value": value}

test_a_stack_is_armed_as_the_operator_sees_it if {
	lib.armed(t.armed)
	lib.armed(object.union(t.armed, {"apiVersion": "pulumi.com/v1alpha1", "spec": {"preview": false}}))
	not lib.armed(t.stack({"destroyOnFinalize": true, "preview": true, "updateTemplate": {"spec": {"type": "up"}}}))
	not lib.armed(t.plain)
}

test_an_owner_must_be_live_and_the_same if {
	workspace := t.owned_by(t.workspace({}), [t.plain])
	lib.owner_stack == t.plain with input as t.creating(workspace, [t.plain])
	not lib.owner_stack with input as t.creating(workspace, [t.meta(t.plain, {"uid": "new"})])
	not lib.owner_stack with input as t.creating(workspace, [t.elsewhere(t.plain)])
}

test_a_workspace_and_an_update_answer_to_their_stack if {
	lib.governing_stack == t.plain with input as t.creating(t.workspace({}), [t.plain])
	lib.governing_stack == t.plain with input as t.creating(t.update({"stackName": "prod"}), [t.plain])
	lib.governing_stack.kind == "Update" with input as t.creating(t.update({"stackName": "dev"}), [t.plain])
}

test_a_short_name_is_completed_from_the_program_and_the_status if {
	short := t.stack({"stack": "prod"})
	lib.known_stack_name(short) == {"org": "", "project": "", "stack": "prod"}
	lib.known_stack_name(object.union(short, {"spec": {"programRef": {"name": "api"}}})).project == "api"
	link := {"status": {"lastUpdate": {"permalink": "https://app.pulumi.com/Acme/api/prod/updates/7"}}}
	lib.known_stack_name(object.union(short, link)) == lib.stack_name(t.plain)
}

test_the_effective_backend_is_the_last_that_the_operator_applies if {
	layers := [
		{"backend": "s3://1"},
		{"envRefs": {"PULUMI_BACKEND_URL": t.literal("s3://2")}},
		{"workspaceTemplate": {"spec": {"env": [backend_variable("s3://0"), backend_variable("s3://3")]}}},
		t.with_pod({"containers": [
			{"name": "pulumi", "env": [backend_variable("s3://4")]},
			{"name": "sidecar", "env": [backend_variable("s3://0")]},
		]}).spec,
	]
	[lib.backend_id(t.stack(object.union_n(array.slice(layers, 0, n)))) | some n in numbers.range(0, 4)] == [
		"https://api.pulumi.com", "s3://1", "s3://2", "s3://3", "s3://4",
	]
}

test_a_backend_behind_a_reference_is_known_by_that if {
	lib.backend_id(t.stack({"envRefs": {"PULUMI_BACKEND_URL": t.secret_ref("state")}})) == "reference:state:value"
	lib.backend_id(t.stack({"envRefs": {"PULUMI_BACKEND_URL": {"type": "Env"}}})) == "reference"
	lib.backend_id(t.workspace({"env": [backend_variable("s3://$(BUCKET)")]})) == "reference:s3://$(bucket)"
	startswith(lib.backend_id(t.stack({"backend": "file://$(HOME)"})), "file:")
}
