# METADATA
# title: A Pulumi stack is not destroyed by accident
# description: |
#   Refuses deleting an armed Stack, and an Update or an `updateTemplate` of type destroy. It
#   passes where the Stack is disposable, and for the destroy that follows an admitted delete.
#   An Update that borrows another Workspace answers to each Stack of the namespace that its stack
#   name could mean. One that means none answers with its own label and its Namespace's.
# custom:
#   match:
#     - {resources: [stacks.pulumi.com], operations: [CREATE, UPDATE, DELETE]}
#     - {resources: [updates.auto.pulumi.com], operations: [CREATE, UPDATE]}
#   reads: [namespaces, stacks.pulumi.com]
package pulwark.rules.destroy.stack_destroy

import data.pulwark.lib

deny contains {
	"msg": sprintf("deleting %s would destroy every resource of %s", [lib.describe(stack), lib.text_at(stack, ["spec", "stack"])]),
	"fix": sprintf("To keep them, set spec.destroyOnFinalize to false first. To DESTROY them: %s", [lib.release_command(stack)]),
} if {
	input.review.operation == "DELETE"
	stack := input.review.oldObject
	lib.armed(stack)
	not lib.disposable(stack)
}

deny contains {
	"msg": sprintf("an update of type destroy would destroy every resource of %s%s", [_target, _held_by(stack)]),
	"field": [lib.update.path, "type"],
	"fix": _fix(stack),
	"at_stake": [stack],
} if {
	lib.update.spec.type == "destroy"
	not _finished
	some stack in lib.stacks_at_stake
	not _delete_was_admitted(stack)
	not lib.disposable(stack)
}

# An Update on its way out, with the orders that it had.
_finished if {
	lib.operator_kind == "Update"
	lib.terminating(lib.subject)
	orders := ["type", "stackName", "workspaceName"]
	object.filter(input.review.oldObject.spec, orders) == object.filter(lib.subject.spec, orders)
}

_delete_was_admitted(stack) if {
	lib.armed(stack)
	lib.terminating(stack)
}

_target := lib.update.spec.stackName if {
	lib.filled(lib.update.spec.stackName)
} else := lib.subject.spec.stack if {
	lib.filled(lib.subject.spec.stack)
} else := "its stack"

_held_by(stack) := sprintf(", which %s manages", [lib.describe(stack)]) if {
	stack != lib.subject
} else := ""

_fix(stack) := sprintf("To keep them, do not ask for a destroy. To DESTROY them: %s", [lib.release_command(stack)]) if {
	not lib.being_created(stack) # what does not exist yet cannot be labelled
} else := sprintf("To keep them, do not ask for a destroy. To DESTROY them: %s", [lib.allow_only(["stack-destroy"], [stack])])
