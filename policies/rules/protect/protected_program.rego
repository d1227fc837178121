# METADATA
# title: A Program keeps its protected resources
# description: |
#   Refuses a Program edit that drops a resource with `protect`, its own or its parent's; renames,
#   moves or retypes it without an alias; or unprotects and changes it at once, which Pulumi would
#   carry out as a replacement. Unprotect it in an edit of its own first.
# custom:
#   match: [{resources: [programs.pulumi.com], operations: [UPDATE]}]
package pulwark.rules.protect.protected_program

import data.pulwark.lib

deny contains {
	"msg": sprintf("this edit %s the protected resource %s", [_harm(name), name]),
	"field": ["program", "resources", name],
	"fix": "To rename it, add its old URN to options.aliases. To let it go, first set options.protect to false in an edit of its own",
} if {
	_old != _new
	some name in _protected_before
	not _old[name].get
}

_old := object.get(input.review.oldObject, ["program", "resources"], {})

_new := object.get(input.review.object, ["program", "resources"], {})

_protected_before := _protected(_old)

_protected_after := _protected(_new)

_harm(name) := "drops, or renames without an alias," if {
	not _successor(name)
} else := "changes the type of" if {
	_type(_old[name]) != _type(_new[_successor(name)])
	not _aliased_as_type(name)
} else := "gives another parent, without an alias, to" if {
	_parent_now(name) != _parent(_new[_successor(name)])
	_lineage(_old, name) != _lineage(_new, _successor(name))
	count(_aliases(_new[_successor(name)])) == 0
} else := "both unprotects and changes" if {
	not _successor(name) in _protected_after
	_inputs(input.review.oldObject.program, name) != _inputs(input.review.object.program, _successor(name))
}

_successor(name) := name if {
	_new[name]
} else := min(_new_names[name])

# The new names of each old one. An alias is a name or a URN, and one that was there before is spent.
_new_names := _grouped([[regex.replace(alias, `^urn:.*::`, ""), name] |
	some name, resource in _new
	some alias in (_aliases(resource) - _old_aliases(name))
	_names_old(alias)
])

_old_aliases(name) := {alias | some alias in _old[name].options.aliases}

# A URN of another type names another resource.
_names_old(alias) if not startswith(alias, "urn:")

_names_old(alias) if _has_old_type(alias, regex.replace(alias, `^urn:.*::`, ""))

_aliases(resource) := {alias | some alias in resource.options.aliases; is_string(alias)}

_type(resource) := lib.short_type(lib.text_at(resource, ["type"]))

_aliased_as_type(name) if {
	some alias in _aliases(_new[_successor(name)])
	_has_old_type(alias, name)
}

_has_old_type(alias, name) if {
	some spelling in lib.type_spellings(lib.text_at(_old[name], ["type"]))
	endswith(alias, concat("::", [spelling, name]))
}

_parent(resource) := trim_suffix(trim_prefix(lib.text_at(resource, ["options", "parent"]), "${"), "}")

# A child follows its renamed parent.
_parent_now(name) := _successor(_parent(_old[name])) if {
	_successor(_parent(_old[name]))
} else := _parent(_old[name])

# A URN holds the types of a resource's parents, not their names.
_lineage(resources, name) := [_type(parent), _parent(parent)] if {
	parent := resources[_parent(resources[name])]
} else := _parent(resources[name])

_inputs(program, name) := [
	properties,
	{used: _declarations(program, used) | some used in _reached(program, properties)},
	lib.text_at(resource, ["options", "provider"]),
	lib.text_at(resource, ["get", "id"]),
] if {
	resource := program.resources[name]
	properties := {key: value | some key, value in resource.properties}
}

# The variables and configuration that a value reads, through other variables too.
_reached(program, value) := graph.reachable(uses, _mentions(value)) if {
	uses := {name: _mentions(_declarations(program, name)) | some section in _sections; some name, _ in program[section]}
}

_declarations(program, name) := [program[section][name] | some section in _sections]

_sections := ["variables", "configuration"]

_mentions(value) := {name | some [_, name] in regex.find_all_string_submatch_n(`\$\{([^}.\[]+)`, json.marshal(value), -1)}

# A child inherits protect unless it says otherwise.
_protected(resources) := graph.reachable(heirs, roots) if {
	roots := {name | some name, resource in resources; resource.options.protect == true}
	heirs := object.union({name: set() | some name, _ in resources}, _grouped([[_parent(child), name] |
		some name, child in resources
		child.options.parent
		not child.options.protect == false
	]))
}

# The set of values under each key of a list of [key, value], in one pass.
_grouped(pairs) := {key: object.keys(values) |
	some key, values in object.union_n([{pair[0]: {pair[1]: true}} | some pair in pairs])
}
