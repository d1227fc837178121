# METADATA
# title: A workspace pod has no hold on its node
# description: |
#   Finds host paths, host namespaces and ports, privileged or root containers, added capabilities,
#   unconfined profiles, and any `securityProfile` but `restricted`.
# custom:
#   match: [{resources: [stacks.pulumi.com, workspaces.auto.pulumi.com], operations: [CREATE, UPDATE]}]
#   mode: {baseline: warn, restricted: enforce}
package pulwark.rules.scope.workspace_privilege

import data.pulwark.lib

deny contains _finding("drops the operator's hardening", [lib.workspace.path, "securityProfile"]) if {
	lib.workspace.spec.securityProfile != "restricted"
	lib.filled(lib.workspace.spec.securityProfile)
}

deny contains _finding("runs without AppArmor", [lib.workspace.path, "podTemplate", "metadata", "annotations", key]) if {
	some key, "unconfined" in lib.workspace.spec.podTemplate.metadata.annotations
	startswith(key, "container.apparmor.security.beta.kubernetes.io/")
}

deny contains _finding(what, path) if {
	lib.pod
	some [what, path] in _privileges
}

_finding(what, path) := {"msg": concat(" ", ["the workspace pod", what]), "field": path, "fix": "Leave this setting out"}

_privileges contains ["shares a namespace with its node", [lib.pod.path, field]] if {
	some field in ["hostNetwork", "hostPID", "hostIPC"]
	lib.pod.spec[field] == true
}

_privileges contains ["mounts a path of its node", [volume.path, "hostPath"]] if {
	some volume in lib.volumes
	is_object(volume.spec.hostPath)
}

_privileges contains ["takes a port of its node", [container.path, "ports", i, "hostPort"]] if {
	some container in lib.containers
	some i, port in container.spec.ports
	port.hostPort > 0
}

_privileges contains [what, [holder.path, "securityContext", path]] if {
	some holder in array.concat([lib.pod], lib.containers)
	context := holder.spec.securityContext
	is_object(context)
	some [path, value, what] in [
		[["privileged"], true, "runs a privileged container"],
		[["allowPrivilegeEscalation"], true, "allows privilege escalation"],
		[["runAsUser"], 0, "runs as root"],
		[["runAsNonRoot"], false, "may run as root"],
		[["procMount"], "Unmasked", "unmasks /proc"],
		[["seccompProfile", "type"], "Unconfined", "runs without seccomp"],
		[["appArmorProfile", "type"], "Unconfined", "runs without AppArmor"],
		[["seLinuxOptions", "type"], "spc_t", "runs without SELinux"],
		[["seLinuxOptions", "type"], "unconfined_t", "runs without SELinux"],
		[["windowsOptions", "hostProcess"], true, "runs as a host process"],
	]
	value == object.get(context, path, null) # regal ignore:superfluous-object-get
}

_privileges contains ["adds a capability", [container.path, "securityContext", "capabilities", "add", i]] if {
	some container in lib.containers
	some i, capability in container.spec.securityContext.capabilities.add
	capability != "NET_BIND_SERVICE"
}

# The list takes the place of the operator's, which drops them all.
_privileges contains ["keeps capabilities", [container.path, "securityContext", "capabilities", "drop"]] if {
	some container in lib.containers
	container.spec.name in {"pulumi", "bootstrap", "fetch"}
	dropped := container.spec.securityContext.capabilities.drop
	dropped[0]
	not "ALL" in dropped
}
