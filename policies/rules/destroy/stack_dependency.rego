# METADATA
# title: What a Stack needs outlives it
# description: |
#   Finds the delete of a Stack that is another's prerequisite, and of a Program that a Stack uses.
#   A terminating Stack needs its Program only for a destroy that the operator cannot run without it.
# custom:
#   match: [{resources: [stacks.pulumi.com, programs.pulumi.com], operations: [DELETE]}]
#   mode: {baseline: warn, restricted: enforce}
#   reads: [stacks.pulumi.com]
package pulwark.rules.destroy.stack_dependency

import data.pulwark.lib

deny contains {
	"msg": sprintf("%s is needed by %s", [lib.describe(lib.subject), lib.summary(_dependents)]),
	"fix": "Delete or change what needs it first",
} if {
	count(_dependents) > 0
}

_dependents contains lib.describe(stack) if {
	lib.operator_kind == "Stack"
	some stack in lib.stacks_in(lib.namespace)
	stack.spec.prerequisites[_].name == lib.subject.metadata.name
	stack.metadata.name != lib.subject.metadata.name
	not lib.terminating(stack)
}

_dependents contains lib.describe(stack) if {
	lib.operator_kind == "Program"
	some stack in lib.stacks_in(lib.namespace)
	stack.spec.programRef.name == lib.subject.metadata.name
	_will_run(stack)
}

_will_run(stack) if not lib.terminating(stack)

_will_run(stack) if {
	lib.armed(stack)
	lib.destroy_needs_source(stack)
}
