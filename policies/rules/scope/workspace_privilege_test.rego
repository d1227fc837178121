package pulwark.rules.scope.workspace_privilege_test

import data.pulwark.rules.scope.workspace_privilege as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

found(spec) := t.fields(denied(t.creating(t.workspace(spec), [])))

in_pod(spec) := {trim_prefix(field, "spec.podTemplate.spec.") | some field in found({"podTemplate": {"spec": spec}})}

in_container(context) := in_pod({"initContainers": [{"name": "fetch", "securityContext": context}]})

test_any_profile_but_restricted_is_found if {
	findings := denied(t.creating(t.with_workspace({"securityProfile": "baseline"}), []))
	t.messages(findings) == {"the workspace pod drops the operator's hardening"}
	t.fields(findings) == {"spec.workspaceTemplate.spec.securityProfile"}
	count(found({"securityProfile": "Restricted"})) == 1
	every spec in [{}, {"securityProfile": ""}, {"securityProfile": "restricted"}] {
		found(spec) == set()
	}
}

test_what_belongs_to_the_node_is_found if {
	in_pod({
		"hostNetwork": true, "hostPID": true, "hostIPC": false,
		"volumes": [{"emptyDir": {}}, {"hostPath": {"path": "/"}}],
		"containers": [{"ports": [{"containerPort": 80}, {"hostPort": 80}]}],
	}) == {"hostNetwork", "hostPID", "volumes.1.hostPath", "containers.0.ports.1.hostPort"}
}

test_a_loosened_context_is_found_in_the_pod_and_in_a_container if {
	in_pod({"securityContext": {"runAsUser": 0}}) == {"securityContext.runAsUser"}
	every context in [
		{"privileged": true}, {"allowPrivilegeEscalation": true}, {"runAsNonRoot": false}, {"procMount": "Unmasked"},
		{"seccompProfile": {"type": "Unconfined"}}, {"appArmorProfile": {"type": "Unconfined"}},
		{"seLinuxOptions": {"type": "spc_t"}}, {"windowsOptions": {"hostProcess": true}},
		{"capabilities": {"add": ["SYS_ADMIN"]}}, {"capabilities": {"drop": ["NET_RAW"]}},
	] {
		count(in_container(context)) == 1
	}
}

test_a_hardened_context_passes if {
	in_container({
		"privileged": false, "runAsUser": 1000, "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"},
		"capabilities": {"add": ["NET_BIND_SERVICE"], "drop": ["ALL"]},
	}) == set()
}

test_apparmor_is_not_switched_off_by_annotation if {
	key := "container.apparmor.security.beta.kubernetes.io/pulumi"
	count(found({"podTemplate": {"metadata": {"annotations": {key: "unconfined"}}}})) == 1
	found({"podTemplate": {"metadata": {"annotations": {key: "runtime/default", "mood": "unconfined"}}}}) == set()
}
