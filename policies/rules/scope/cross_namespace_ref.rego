# METADATA
# title: A Stack refers to nothing outside itself and its namespace
# description: |
#   Refuses a Secret, a volume source or a Program in another namespace, and a template that names
#   another namespace, workspace or stack. The operator merges templates last, over the whole
#   Workspace or Update, and acts on the result with its own rights.
# custom:
#   match: [{resources: [stacks.pulumi.com, workspaces.auto.pulumi.com], operations: [CREATE, UPDATE]}]
package pulwark.rules.scope.cross_namespace_ref

import data.pulwark.lib

deny contains {
	"msg": sprintf("%s is in namespace %s, not in %s", [what, other, lib.namespace]),
	"field": path,
	"fix": "Keep it in this namespace, and leave the namespace out",
} if {
	some [what, path, other] in _namespaces
	lib.filled(other)
	other != lib.namespace
}

deny contains {
	"msg": sprintf("a template names the workspace %s, which is not this Stack's", [name]),
	"field": path,
	"fix": "Leave the name out",
} if {
	some [path, name] in _workspaces
	lib.filled(name)
	name != lib.name_of(lib.subject)
}

deny contains {
	"msg": sprintf("a template names the stack %s, which is not this Stack's", [name]),
	"field": path,
	"fix": "Name the stack in spec.stack, and the same one here",
} if {
	some [path, name] in _stacks
	lib.filled(name)
	not _own_stack(name)
}

_namespaces contains ["a Secret", [lib.refs[i].path, "secret", "namespace"], other] if {
	some i
	other := lib.refs[i].ref.secret.namespace
}

_namespaces contains ["the Workspace", ["spec", "workspaceTemplate", "metadata", "namespace"], other] if {
	other := input.review.object.spec.workspaceTemplate.metadata.namespace
}

_namespaces contains ["the Update", ["spec", "updateTemplate", "metadata", "namespace"], other] if {
	other := input.review.object.spec.updateTemplate.metadata.namespace
}

_namespaces contains ["a volume's source", [volume.path, "ephemeral", "volumeClaimTemplate", path], other] if {
	some volume in lib.volumes
	is_object(volume.spec.ephemeral.volumeClaimTemplate)
	some path in [["metadata", "namespace"], ["spec", "dataSourceRef", "namespace"]]
	other := object.get(volume.spec.ephemeral.volumeClaimTemplate, path, "")
}

# The operator serves every Program to the whole cluster, without authentication.
_namespaces contains ["the Program", [lib.workspace.path, "flux", "url"], other] if {
	other := lib.served_program(lib.workspace.spec.flux.url).namespace
}

_workspaces contains [["spec", "workspaceTemplate", "metadata", "name"], input.review.object.spec.workspaceTemplate.metadata.name]

_workspaces contains [["spec", "updateTemplate", "spec", "workspaceName"], input.review.object.spec.updateTemplate.spec.workspaceName]

_stacks contains [["spec", "updateTemplate", "spec", "stackName"], input.review.object.spec.updateTemplate.spec.stackName]

_stacks contains [["spec", "workspaceTemplate", "spec", "stacks", i, "name"], stack.name] if {
	some i, stack in input.review.object.spec.workspaceTemplate.spec.stacks
}

_own_stack(name) if lib.says_no_more(lib.split_stack_name(name), lib.stack_name(lib.subject))

# A Program's name is its project's name.
_own_stack(name) if lib.says_no_more(lib.split_stack_name(name), lib.known_stack_name({"spec": lib.subject.spec}))
