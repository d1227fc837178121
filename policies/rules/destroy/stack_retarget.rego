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
	input.review.oldObject.status.lastUpdate.state == "succeeded"
	not _only_previewed
}

_deployed if {
	lib.filled(input.review.oldObject.status.lastUpdate.lastSuccessfulCommit)
	not _only_previewed
}

_only_previewed if {
	lib.previews_only(_old)
	not lib.text_at(_old, ["status", "lastUpdate", "type"]) in {"up", "refresh"}
}

_changes contains {"what": "stack", "path": ["spec", "stack"], "from": from, "to": to} if {
	from := lib.text_at(_old, ["spec", "stack"])
	to := lib.text_at(_new, ["spec", "stack"])
	from != to
	not lib.same_stack_name(_known_name, lib.stack_name(_new))
}

_changes contains {"what": "backend", "path": lib.backend(_new).path, "from": from, "to": to} if {
	from := lib.backend_id(_old)
	to := lib.backend_id(_new)
	from != to
}

# A Program's name is its project's name.
_changes contains {"what": "project", "path": ["spec", "programRef", "name"], "from": _project, "to": to} if {
	to := _new.spec.programRef.name
	not _old.spec.programRef.name == to
	_project != to
}

# The old name, with what the status knows of the parts that it leaves out.
_known_name := object.union_n([
	{"org": "", "project": ""},
	{"org": lower(org) | [_, org, _] := _permalink},
	{"project": project | project := _project},
	{part: value | some part, value in lib.stack_name(_old); value != ""},
	{"stack": lib.stack_name(_old).stack},
])

_project := _old.spec.programRef.name if {
	lib.filled(_old.spec.programRef.name)
} else := _old.status.projectInfo.name if {
	lib.filled(_old.status.projectInfo.name)
} else := _permalink[2]

_permalink := regex.find_all_string_submatch_n(
	`^https://[^/]+/([^/]+)/([^/]+)/[^/]+/(?:updates|previews)/`,
	_old.status.lastUpdate.permalink, 1,
)[0]

_protected if lib.protected(_old)

_protected if lib.protected(_new)

_free if {
	lib.disposable(_new)
	not _protected
}

_announced(change) if {
	not _protected
	some target in regex.split(`[,\s]+`, _new.metadata.annotations["pulwark.dev/retarget-to"])
	change.to in {target, lib.backend_address(target)}
}

_command := lib.allow_command([_old]) if {
	_protected
} else := sprintf("%s %s --overwrite", [
	lib.kubectl("annotate", _old),
	lib.shell_word(concat("=", ["pulwark.dev/retarget-to", concat(",", {change.to | some change in _changes})])),
])
