# METADATA
# title: Stacks live in the namespaces meant for them
# description: Refuses a Stack, a Workspace or an Update outside the allowed namespaces.
# custom:
#   match:
#     - resources: [stacks.pulumi.com, workspaces.auto.pulumi.com, updates.auto.pulumi.com]
#       operations: [CREATE, UPDATE]
#   parameters:
#     allowed: {type: array, items: {type: string, format: glob}, description: "Globs of namespace names. Absent: all."}
package pulwark.rules.scope.stack_namespace

import data.pulwark.lib

deny contains {
	"msg": sprintf("Stacks may not run in namespace %s", [lib.namespace]),
	"field": "metadata.namespace",
	"fix": "Use a namespace that the rule's parameter allowed lists",
} if {
	input.parameters.allowed
	not lib.matches_any(input.parameters.allowed, lib.namespace)
	not _runs_nothing
}

# This is how the operator's removal of its finalizer arrives when the Update is gone.
_runs_nothing if {
	lib.operator_kind == "Update"
	lib.text_at(lib.subject, ["spec", "workspaceName"]) == ""
}
