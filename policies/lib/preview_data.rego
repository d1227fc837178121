package pulwark.lib.preview

# holding_data keeps the steps whose old resource holds data, or is of one of more_types. It looks
# each type up once, and at a resource only where its settings decide.
holding_data(steps, more_types) := array.flatten([of_such_type, once_of_such_type, by_settings]) if {
	typed := pulwark.group(steps, ["type"])
	retyped := pulwark.group(steps, ["old", "type"])
	on_list := {token | some token in (object.keys(typed) | object.keys(retyped)); _listed_as(token)}
	always := (on_list - object.keys(_by_settings)) | {token | some token in more_types}
	of_such_type := [step | some token in always; some step in typed[token]; not step.old.type]
	once_of_such_type := [step | some token in always; some step in retyped[token]]
	by_settings := [step |
		some token in (object.keys(_by_settings) - always)
		some step in typed[token]
		_holds_data(step, _by_settings[token])
	]
}

# holds names what such a resource keeps, such as "database".
holds(step) := _by_settings[step.type] if {
	_by_settings[step.type]
} else := kind if {
	kind := _listed_as(object.get(step.old, "type", step.type))
} else := "resource"

is_stack(step) if _by_settings[step.type] == "stack"

# Azure Native may put an API version in a type's module: storage/v20230101.
_listed_as(token) := stateful_types[regex.replace(token, `^(azure-native:[^/:]+)/v\d{8}[a-z]*:`, "$1:")]

# regal ignore:unresolved-reference
stateful_types := data.pulwark.data.stateful_types

_by_settings := {
	"aws-native:rds:DbInstance": "database",
	"kubernetes:apps/v1:StatefulSet": "set of claims",
	"kubernetes:pulumi.com/v1:Stack": "stack",
	"kubernetes:pulumi.com/v1alpha1:Stack": "stack",
}

# An Aurora instance keeps its data in its cluster.
_holds_data(step, "database") if not step.old.inputs.dbClusterIdentifier

_holds_data(step, "stack") if {
	step.old.inputs.spec.destroyOnFinalize in {true, "[secret]"}
	not step.old.inputs.spec.preview == true
}

# What cannot be seen may hold data.
_holds_data(step, kind) if {
	kind in {"stack", "set of claims"}
	step.old.inputs.spec == "[secret]"
}

_holds_data(step, "set of claims") if {
	step.old.inputs.spec.volumeClaimTemplates[0]
	_loses_claims(step)
}

_loses_claims(step) if {
	step.old.inputs.spec.persistentVolumeClaimRetentionPolicy.whenDeleted == "Delete"
	not _orphans(step)
}

# Under another name a StatefulSet starts on empty volumes, and an automatic name never comes back.
_loses_claims(step) if step.old.inputs.metadata.annotations["pulumi.com/autonamed"] == "true"

_loses_claims(step) if {
	some key in ["name", "namespace"]
	value := step.new.inputs.metadata[key]
	not value in {step.old.object[key], "[unknown]", "[secret]"}
}

_loses_claims(step) if {
	some reason in step.replaceReasons
	reason in {"metadata.name", "metadata.namespace"}
}

# A plan gives no reasons, and a name that is not known yet is seldom the old one.
_loses_claims(step) if {
	step.replaceReasons == []
	step.new.inputs.metadata.name == "[unknown]"
}

# In a chart an object's name is part of its URN, so a new name shows as a delete and a create.
_loses_claims(step) if {
	step.op == "delete"
	names := _new_sets[[step.parent, _templates(step.old)]]
	not step.old.object.name in names
}

_new_sets := grouped([[[step.parent, _templates(step.new)], object.get(step.new.inputs, ["metadata", "name"], "")] |
	some step in _created_by_type["kubernetes:apps/v1:StatefulSet"]
])

_templates(state) := {template.metadata.name | some template in state.inputs.spec.volumeClaimTemplates}

_orphans(step) if step.old.inputs.metadata.annotations["pulumi.com/deletionPropagationPolicy"] in {"orphan", "Orphan"}
