package pulwark.lib.preview

# cause says why a step deletes or replaces its resource, and how to keep the resource. "shared"
# marks a cause that lies outside the resource, and so takes resources of any type alike.
cause(step) := _delete_cause(step) if step.op == "delete"

cause(step) := _replace_cause(step) if step.op == "replace"

# by_cause splits steps into the lists that make one finding each. An excepted step is a list of
# its own: the report shows it as let through, and it hides no other.
by_cause(steps) := array.concat(
	[[step] | count(input.excepted) > 0; some step in steps; step.urn in input.excepted],
	[batch |
		some lists in grouped([[_cause_key(alike[0]), alike] | some alike in _alike(steps)])
		some batch in batches(array.flatten(lists))
	],
)

# Steps that agree in all that a cause is made of need theirs worked out only once.
_alike(steps) := grouped([[signature, step] |
	some step in without(steps, input.excepted)
	signature := [
		object.filter(step, {"op", "type", "parent", "provider", "replaceReasons", "diffs", "imports", "leftover"}),
		object.get(step, ["old", "providerId"], ""),
		object.get(step, ["new", "providerId"], ""),
		[successor.urn | successor := _renamed(step)],
	]
])

_cause_key(step) := [fate(step), reason.why] if {
	reason := cause(step)
	reason.shared
} else := [step.type, cause(step).why]

# batches keeps many steps together and splits a few, which are clearer apart.
batches(steps) := [steps] if count(steps) > 3

batches(steps) := [[step] | some step in steps] if count(steps) <= 3

# fate completes "would be ...".
fate(step) := "replaced by an import" if {
	step.imports
} else := {"delete": "deleted", "replace": "replaced"}[step.op]

_delete_cause(step) := _left_behind if {
	step.leftover
} else := _deleted_with[step.parent] if {
	_deleted_with[step.parent]
} else := _rename_cause(step) if {
	_renamed(step)
} else := _undeclared

_left_behind := {
	"why": "an earlier update replaced it and left this copy behind",
	"keep": `To lose nothing, first take the copy marked "delete" out of the stack's state`,
}

_undeclared := {
	"why": "the program no longer declares it",
	"keep": "To lose nothing, declare it again, or deploy it with the option retainOnDelete before you remove it",
}

_rename_cause(step) := {
	"why": sprintf("it looks renamed to %s, with no alias", [successor.name]),
	"keep": sprintf("To lose nothing, give %s the option aliases: [%s]", [successor.name, json.marshal(step.urn)]),
} if {
	successor := _renamed(step)
}

# The cause that the children of a deleted parent share, by the parent's URN.
_deleted_with := {urn: object.union(_parent_cause(parent), {"shared": true}) |
	some urn, _ in pulwark.group(deleted, ["parent"])
	parent := step_of(urn)
	parent.op == "delete"
}

_parent_cause(parent) := {
	"why": "the whole stack is being destroyed",
	"keep": "To lose nothing, deploy with the option retainOnDelete before you destroy the stack",
} if {
	parent.type == "pulumi:pulumi:Stack"
} else := {
	"why": sprintf("its parent %s looks renamed to %s, with no alias", [title(parent), _renamed(parent).name]),
	"keep": _rename_cause(parent).keep,
} if {
	_renamed(parent)
} else := {"why": sprintf("its parent %s is being deleted", [title(parent)]), "keep": _undeclared.keep}

# The new resource that looks like a deleted one.
_renamed(step) := _successor(step) if {
	step.op == "delete"
	step.destroys
	not step.leftover
	_created_by_type[step.type]
}

_successor(step) := _created_by_object[[step.type, _object_name(step.old)]][0] if {
	_created_by_object[[step.type, _object_name(step.old)]]
} else := successor if {
	[successor] = _created_by_name[step.type][step.name]
} else := successor if {
	[successor] = _created_by_type[step.type]
	count(_deleted_by_type[step.type]) == 1
	not _object_name(step.old) # under another name, an alias would only turn the delete into a replace
}

_created_by_type := pulwark.group(by_op.create, ["type"])

_deleted_by_type := pulwark.group(deleted, ["type"])

_created_by_name := {token: pulwark.group(_created_by_type[token], ["name"]) | some token, _ in _deleted_by_type}

_created_by_object := grouped([[[token, _object_name(step.new)], step] |
	some token, _ in _deleted_by_type
	some step in _created_by_type[token]
])

# The name that the program gave a Kubernetes object.
_object_name(state) := [object.get(metadata, "namespace", ""), metadata.name] if {
	metadata := state.inputs.metadata
	is_string(metadata.name)
	not metadata.annotations["pulumi.com/autonamed"]
}

_replace_cause(step) := _provider_cause(step) if {
	replaced_by_provider(step)
} else := {
	"why": "its import option names another resource",
	"keep": "To lose nothing, remove the import option",
} if {
	step.imports
} else := {"why": "--replace or a taint forces it", "keep": "To lose nothing, do not force the replace"} if {
	step.replaceReasons == ["id"]
} else := _property_cause(step.replaceReasons) if {
	step.replaceReasons != []
} else := _property_cause(step.diffs) if {
	step.diffs != []
} else := {"why": "the preview gives no reason", "keep": "To lose nothing, undo what forces the replace"}

_property_cause(properties) := {
	"why": sprintf("a change to %s forces it", [listed(properties)]),
	"keep": "To lose nothing, undo that change, or list the property in the option ignoreChanges",
}

# replaced_by_provider holds where a change of provider forces the replace. A plan and an import
# give no reasons, and a new version of a provider usually replaces nothing: there it holds only
# if nothing else explains the step.
replaced_by_provider(step) if "provider" in step.replaceReasons

replaced_by_provider(step) if {
	step.replaceReasons == []
	_provider_explains(step)
}

_provider_explains(step) if {
	step.old.provider == step.new.provider
	step.old.providerId != step.new.providerId
}

_provider_explains(step) if {
	step.old.provider != step.new.provider
	_unexplained(step)
}

_unexplained(step) if step.diffs == []

_unexplained(step) if step.imports

# A move to another provider, not another version, that no resource survives.
_unexplained(step) if {
	step.old.providerId != step.new.providerId
	not _both_default(step.old.provider, step.new.provider)
	not [step.old.provider, step.new.provider] in _survived_moves
}

_survived_moves := {[step.old.provider, step.new.provider] |
	some op in ["same", "update"]
	some step in by_op[op]
	step.old.provider != step.new.provider
}

_both_default(a, b) if {
	is_default_provider(a)
	is_default_provider(b)
}

_provider_cause(step) := {
	"why": _provider_change(object.get(step, ["old", "provider"], ""), object.get(step, ["new", "provider"], "")),
	"keep": concat("", ["To lose nothing, ", _if_imports(step), "keep the provider and its settings as they were"]),
	"shared": true,
}

_if_imports(step) := "remove the import option, or " if {
	step.imports
} else := ""

_provider_change(before, after) := sprintf("the %s provider changes from %s to %s", [
	_package(after),
	name_of(before),
	name_of(after),
]) if {
	before != after
	not "" in {before, after}
} else := sprintf("a change to %s replaces the %s provider %s", [listed(changes), _package(after), name_of(after)]) if {
	changes := [changes | some key in ["replaceReasons", "diffs"]; changes := step_of(after)[key]; changes != []][0]
} else := sprintf("a change to its settings replaces the %s provider %s", [_package(after), name_of(after)]) if {
	after != ""
} else := "its provider changes"

_package(provider) := trim_prefix(type_of(provider), "pulumi:providers:")
