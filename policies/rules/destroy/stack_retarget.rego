# METADATA
# title: A deployed Stack keeps its Pulumi stack
# description: |
#   Refuses a new stack name, backend or Program name on a Stack whose status shows a successful
#   update. The old resources would be left with no manager, and the new stack would try to create
#   them again. Another spelling of the same target passes, and so does a disposable Stack. On a
#   Stack that is not protected, so does a target that the annotation `pulwark.dev/retarget-to`
#   names; when several things change, list them with commas.
# custom:
#   match: [{resources: [stacks.pulumi.com], operations: [UPDATE]}]
#   reads: [namespaces]
package pulwark.rules.destroy.stack_retarget

import data.pulwark.lib

deny contains {
	"msg": sprintf("changing the %s of %s from %s to %s would abandon its resources", [
		change.what, lib.describe(_old),
		change.from, change.to,
	]),
	"field": change.path,
	"fix": sprintf("To keep managing them, leave it as it was. If you moved the state, or mean to start afresh: %s", [_command]),
} if {
	_deployed
	some change in _changes
	not _free
	not _announced(change)
}

_old := input.review.oldObject

_new := input.review.object

_deployed if {
	_succeeded(input.review.oldObject.status)
	not _only_previewed
}

_succeeded(status) if status.lastUpdate.state == "succeeded"

# These outlast a later failure.
_succeeded(status) if lib.filled(status.lastUpdate.lastSuccessfulCommit)

_succeeded(status) if lib.filled(status.projectInfo.name)

_succeeded(status) if _has_outputs(status)

_has_outputs(status) if {
	is_object(status.outputs)
	count(status.outputs) > 0
}

# A deployed Stack that is switched to preview keeps its outputs and its label.
_only_previewed if {
	lib.previews_only(_old)
	not _has_outputs(_old.status)
	lib.protect_label(_old) != "true"
	not lib.text_at(_old, ["status", "lastUpdate", "type"]) in {"up", "refresh"}
}

_changes contains {"what": "stack", "path": ["spec", "stack"], "from": from, "to": to} if {
	from := lib.text_at(_old, ["spec", "stack"])
	to := lib.text_at(_new, ["spec", "stack"])
	from != to
	not lib.same_stack_name(lib.known_stack_name(_old), lib.stack_name(_new))
}

_changes contains {"what": "backend", "path": lib.backend(_new).path, "from": from, "to": to} if {
	from := lib.backend_id(_old)
	to := lib.backend_id(_new)
	from != to
}

# A Program's name is its project's name.
_changes contains {"what": "project", "path": ["spec", "programRef", "name"], "from": _project, "to": to} if {
	to := _new.spec.programRef.name
	lib.filled(to)
	_project != to
}

_project := _old.spec.programRef.name if {
	lib.filled(_old.spec.programRef.name)
} else := name if {
	name := lib.known_stack_name(_old).project
	name != ""
} else := "that of its old source"

_protected if lib.protected(_old)

_protected if lib.protected(_new)

_free if {
	lib.disposable(_new)
	not _protected
}

_announced(change) if {
	not _protected
	some listed in split(lib.text_at(_new, ["metadata", "annotations", "pulwark.dev/retarget-to"]), ",")
	_spells(trim_space(listed), change)
}

_spells(target, change) if {
	target != ""
	target == change.to
}

_spells(target, change) if {
	contains(target, "://")
	lib.backend_address(target) == change.to
}

_command := lib.allow_only(["stack-retarget"], [_old]) if {
	_protected
} else := sprintf("%s %s --overwrite", [
	lib.kubectl("annotate", _old),
	lib.shell_word(concat("=", ["pulwark.dev/retarget-to", concat(",", {change.to | some change in _changes})])),
])
