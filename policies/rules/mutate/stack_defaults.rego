# METADATA
# title: New Stacks get the platform's defaults
# description: |
#   Fills the fields that a new Stack leaves out. The parameters are fields of a Stack's spec, such as
#   `{refresh: true}`, and may also stand under `spec`. Objects are merged; a list or a reference that
#   the Stack has is kept whole. Updates are left alone: the operator drops `false` from a spec when it
#   writes its finalizer, and a default must not take that place. `branch`, `gitAuth` and `shallow`
#   go only to a Stack with a `projectRepo`, and `branch` not beside a `commit`: any other would stall.
# custom:
#   match: [{resources: [stacks.pulumi.com], operations: [CREATE]}]
#   parameters:
#     spec: {type: object, description: Any fields of the spec.}
#     backend: {type: string}
#     branch: {type: string}
#     config: {type: object}
#     configRef: {type: object}
#     continueResyncOnCommitMatch: {type: boolean}
#     destroyOnFinalize: {type: boolean}
#     environment: {type: array, items: {type: string}}
#     envRefs: {type: object}
#     expectNoRefreshChanges: {type: boolean}
#     gitAuth: {type: object}
#     prerequisites: {type: array}
#     preview: {type: boolean}
#     refresh: {type: boolean}
#     resyncFrequencySeconds: {type: integer}
#     retryMaxBackoffDurationSeconds: {type: integer}
#     retryOnUpdateConflict: {type: boolean}
#     runProgram: {type: boolean}
#     secretsProvider: {type: string}
#     secretsRef: {type: object}
#     serviceAccountName: {type: string}
#     shallow: {type: boolean}
#     updateTemplate: {type: object}
#     useLocalStackOnly: {type: boolean}
#     workspaceReclaimPolicy: {type: string}
#     workspaceTemplate: {type: object}
package pulwark.rules.mutate.stack_defaults

import data.pulwark.lib

patch contains {"op": "add", "path": _pointer(path), "value": value} if {
	count(input.parameters) > 0
	is_object(input.review.object.spec)
	walk(_defaults, [path, value])
	count(path) > 0
	parent := object.get(input.review.object.spec, array.slice(path, 0, count(path) - 1), null)
	is_object(parent)
	object.get(parent, path[count(path) - 1], null) == null
	not _inside_a_whole(path)
	not _would_stall(path[0])
}

_defaults := object.union(object.get(input.parameters, "spec", {}), object.remove(input.parameters, ["spec"]))

_inside_a_whole(path) if is_number(path[_])

_inside_a_whole(path) if count(path) > {"gitAuth": 1, "config": 2, "configRef": 2, "envRefs": 2, "secretsRef": 2}[path[0]]

# The operator takes any of these as the choice of a git source.
_would_stall(field) if {
	field in {"branch", "commit", "gitAuth", "gitAuthSecret", "repoDir", "shallow"}
	not input.review.object.spec.projectRepo
	not _defaults.projectRepo
}

_would_stall("branch") if lib.filled(input.review.object.spec.commit)

_pointer(path) := concat("/", array.concat(["", "spec"], [replace(replace(key, "~", "~0"), "/", "~1") | some key in path]))
