# METADATA
# title: A Stack that must be kept is not armed
# description: |
#   A Stack is armed when `destroyOnFinalize` is true and `preview` is not: deleting it then
#   destroys every resource of its Pulumi stack. This refuses arming a protected Stack, and arming
#   a terminating one that is not disposable, since the operator reads the spec again while a Stack
#   terminates. Any other armed Stack that is not disposable gets a warning.
# custom:
#   match: [{resources: [stacks.pulumi.com], operations: [CREATE, UPDATE]}]
#   reads: [namespaces]
package pulwark.rules.destroy.destroy_on_finalize

import data.pulwark.lib

deny contains {
	"msg": sprintf("%s %s, so deleting it must not destroy %s", [_name, lib.why_protected(lib.subject), _target]),
	"field": "spec.destroyOnFinalize",
	"fix": sprintf("Set spec.destroyOnFinalize to false. To arm it anyway: %s", [_arm_anyway]),
} if {
	_arming
	lib.protected(lib.subject)
}

deny contains {
	"msg": sprintf("%s is being deleted, so arming it would destroy every resource of %s now", [_name, _target]),
	"field": "spec.destroyOnFinalize",
	"fix": sprintf("To keep them, leave spec.destroyOnFinalize false. To DESTROY them: %s", [lib.label_command([lib.subject])]),
} if {
	_arming
	input.review.operation == "UPDATE"
	lib.terminating(lib.subject)
	lib.guarded(lib.subject)
}

warn contains {
	"msg": sprintf("%s is armed: deleting it will destroy every resource of %s", [_name, _target]),
	"field": "spec.destroyOnFinalize",
	"fix": sprintf("Pulwark will refuse the delete until you %s: %s", [_way_out, lib.release_command(lib.subject)]),
} if {
	_armed
	not lib.terminating(lib.subject)
	count(deny) == 0
	lib.level(lib.subject) != "disposable"
}

_armed if {
	input.review.object.spec.destroyOnFinalize == true
	lib.armed(lib.subject)
}

_arming if {
	_armed
	not lib.armed(object.get(input.review, "oldObject", null))
}

_arm_anyway := lib.allow_only(["destroy-on-finalize"], [lib.subject])

_name := lib.describe(lib.subject)

_target := lib.text_at(lib.subject, ["spec", "stack"])

_way_out := "run" if {
	lib.protected(lib.subject)
} else := "set spec.destroyOnFinalize to false or run"
