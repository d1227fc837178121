# METADATA
# title: A Pulumi stack is not destroyed by accident
# description: |
#   Refuses deleting an armed Stack, and an Update or an `updateTemplate` of type destroy. It
#   passes where the Stack is disposable, and for the destroy that follows an admitted delete.
#   An Update that acts for no Stack answers with its own label and its Namespace's.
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
	some stack in _stacks
	not _delete_was_admitted(stack)
	not lib.disposable(stack)
}

_finished if {
	lib.operator_kind == "Update"
	lib.terminating(lib.subject)
	input.review.oldObject.spec.type == "destroy"
	input.review.oldObject.spec.stackName == lib.subject.spec.stackName
	input.review.oldObject.spec.workspaceName == lib.subject.spec.workspaceName
}

# Any Workspace can run a destroy on a stack that it names in full.
_stacks := {lib.governing_stack} if {
	count(_named_in_full) == 0
} else := _named_in_full | ({lib.governing_stack} - {lib.subject})

_named_in_full contains stack if {
	lib.operator_kind == "Update"
	lib.split_stack_name(_target).project != ""
	some stack in lib.stacks_in(lib.namespace)
	lib.stack_name(stack) == lib.split_stack_name(_target)
	lib.backend_id(stack) in _backends
	not lib.previews_only(stack)
}

# Where the Update's own Stack is known, a namesake on another backend is another stack.
_backends := {lib.backend_id(lib.governing_stack)} if {
	lib.is_stack(lib.governing_stack)
} else := {lib.backend_id(stack) | some stack in lib.stacks_in(lib.namespace)}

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
	not _being_created(stack)
} else := sprintf("To keep them, do not ask for a destroy. To DESTROY them: %s", [lib.allow_command([stack])])

# What does not exist yet cannot be labelled.
_being_created(stack) if {
	input.review.operation == "CREATE"
	stack == lib.subject
}
