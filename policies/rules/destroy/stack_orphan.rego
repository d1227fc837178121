# METADATA
# title: A destroy finishes before its Stack goes
# description: |
#   Finds the operator's finalizer taken off an armed, terminating Stack whose destroy has not
#   succeeded. The Stack disappears, and its resources stay with nothing to manage them.
# custom:
#   match: [{resources: [stacks.pulumi.com], operations: [UPDATE]}]
#   mode: warn
package pulwark.rules.destroy.stack_orphan

import data.pulwark.lib

deny contains {
	"msg": sprintf("%s loses its finalizer before its destroy has succeeded, so the resources of %s are left behind", [
		lib.describe(old),
		lib.text_at(old, ["spec", "stack"]),
	]),
	"field": "metadata.finalizers",
	"fix": "Let the destroy finish. To keep the resources on purpose, set spec.destroyOnFinalize to false instead",
} if {
	old := input.review.oldObject
	old.metadata.deletionTimestamp
	_finalizer in old.metadata.finalizers
	not _finalizer in object.get(input.review.object.metadata, "finalizers", [])
	lib.armed(old)
	lib.armed(input.review.object)
	not _destroyed(old)
}

_finalizer := "finalizer.stack.pulumi.com"

_destroyed(stack) if {
	stack.status.lastUpdate.type == "destroy"
	stack.status.lastUpdate.state == "succeeded"
}
