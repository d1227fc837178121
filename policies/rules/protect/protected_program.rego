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
	"fix": "To rename it, add its old name to options.aliases. To let it go, first set options.protect to false in an edit of its own",
} if {
	_old != _new
	some name in _protected(_old)
	not _old[name].get
}

_old := object.get(input.review.oldObject, ["program", "resources"], {})

_new := object.get(input.review.object, ["program", "resources"], {})

_harm(name) := "drops, or renames without an alias," if {
	not _successor(name)
} else := "changes the type of" if {
	lib.short_type(_old[name].type) != lib.short_type(_new[_successor(name)].type)
	not _aliased_as_type(name)
} else := "gives another parent, without an alias, to" if {
	_parent_now(name) != _parent(_new[_successor(name)])
	count(_aliases(_new[_successor(name)])) == 0
} else := "both unprotects and changes" if {
	not _successor(name) in _protected(_new)
	_inputs(_old[name]) != _inputs(_new[_successor(name)])
}

_successor(name) := name if {
	_new[name]
} else := min(_renamed[name])

# The new names of each old one. An alias is a name or a URN.
_renamed[regex.replace(alias, `^urn:.*::`, "")] contains name if {
	some name, resource in _new
	some alias in _aliases(resource)
}

_aliases(resource) := object.get(resource, ["options", "aliases"], [])

_aliased_as_type(name) if {
	some alias in _aliases(_new[_successor(name)])
	some spelling in lib.type_spellings(_old[name].type)
	endswith(alias, concat("::", [spelling, name]))
}

_parent(resource) := trim_suffix(trim_prefix(lib.text_at(resource, ["options", "parent"]), "${"), "}")

# A child follows its renamed parent.
_parent_now(name) := _successor(_parent(_old[name])) if {
	_successor(_parent(_old[name]))
} else := _parent(_old[name])

_inputs(resource) := [object.get(resource, "properties", {}), lib.text_at(resource, ["options", "provider"])]

# A child inherits protect unless it says otherwise.
_protected(resources) := graph.reachable(heirs, roots) if {
	roots := {name | resources[name].options.protect == true}
	heirs := object.union({name: [] | some name, _ in resources}, _heirs(resources))
}

_heirs(resources) := {parent: children |
	some resource in resources
	resource.options.parent
	parent := _parent(resource)
	children := {name |
		some name, child in resources
		not child.options.protect == false
		parent == _parent(child)
	}
}
