# METADATA
# title: One Stack manages a Pulumi stack
# description: |
#   Refuses a second Stack on the same backend, project and stack: the two would undo each other's
#   updates, and deleting either could destroy what both manage. Preview Stacks do not count. A name
#   without its project clashes only within one namespace and source, a backend from a Secret only
#   within one namespace, and a `file://` backend never. The rule reads a cache, so twins created at
#   the same instant can both pass; `pulwark audit` finds them.
# custom:
#   match: [{resources: [stacks.pulumi.com], operations: [CREATE, UPDATE]}]
#   reads: [stacks.pulumi.com]
#   index: stacks.pulumi.com
package pulwark.rules.destroy.duplicate_stack

import data.pulwark.lib

deny contains {
	"msg": sprintf("%s already manages %s on %s", [_describe(other), input.review.object.spec.stack, _backend_in_words]),
	"field": "spec.stack",
	"fix": "Give this Stack a stack of its own, or set spec.preview to true. To rename a Stack, disarm and delete the old one first",
} if {
	some key in _wanted
	some other in pulwark.lookup({"index": "duplicate-stack", "key": key})
	not lib.same_object(other, input.review.object)
	lib.same_stack_name(_name, lib.stack_name(other))
}

# The keys under which a stored Stack is found.
index contains key if {
	not _leaving
	some key in _filed
}

_leaving if {
	lib.terminating(input.review.object)
	not lib.armed(input.review.object)
}

# A full name is compared with every full name, and any name with the short ones of its namespace and source.
_filed := [_everywhere, _nearby("full")] if {
	_name.project != ""
} else := [_nearby("short")]

_wanted := [_everywhere, _nearby("short")] if {
	_name.project != ""
} else := [_nearby("full"), _nearby("short")]

_everywhere := [_backend, lib.namespace, _name] if {
	startswith(_backend, "reference")
} else := [_backend, _name]

_nearby(form) := [_backend, lib.namespace, _source, _name.stack, form]

_name := lib.stack_name(input.review.object)

# Undefined for a Stack that clashes with nothing.
_backend := id if {
	not lib.previews_only(input.review.object)
	id := lib.backend_id(input.review.object)
	not startswith(id, "file:")
}

_source := input.review.object.spec.programRef.name if {
	is_string(input.review.object.spec.programRef.name)
} else := [lib.repo_address(spec.projectRepo), _folder(spec, "repoDir")] if {
	spec := input.review.object.spec
	lib.filled(spec.projectRepo)
} else := [source.sourceRef.kind, source.sourceRef.name, _folder(source, "dir")] if {
	source := input.review.object.spec.fluxSource
} else := [lib.repo_address(git.url), _folder(git, "dir")] if {
	git := lib.workspace.spec.git
	lib.filled(git.url)
} else := object.filter(lib.workspace.spec, ["flux", "image", "local"]) if {
	is_object(lib.workspace.spec)
} else := {}

_folder(holder, field) := [part |
	some part in split(lib.text_at(holder, [field]), "/")
	not part in {"", "."}
]

_backend_in_words := "the backend that both refer to" if {
	startswith(_backend, "reference")
} else := _backend

# A tenant learns of the clash, and nothing more about another namespace.
_describe(other) := lib.describe(other) if {
	lib.namespace_name(other) == lib.namespace
} else := "a Stack in another namespace"
