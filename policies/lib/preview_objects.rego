package pulwark.lib.preview

# label is the value of pulwark.dev/protect before the update: on a Kubernetes object, or among a
# cloud resource's tags.
label(step) := step.old.object.labels["pulwark.dev/protect"]

label(step) := step.old.inputs.tags["pulwark.dev/protect"] if not step.old.object

# in_namespace_labelled holds where the preview has the step's Namespace, with this value of the label.
in_namespace_labelled(step, value) if {
	count(_labelled_namespaces) > 0
	some namespace in _labelled_namespaces[[_namespace_of(step), value]]
	not _in_another_cluster(step, namespace)
}

_namespace_of(step) := step.old.object.namespace

_namespace_of(step) := step.old.inputs.namespace if step.type == "kubernetes:helm.sh/v3:Release"

_labelled_namespaces := grouped([[[step.old.object.name, label(step)], step] |
	some step in _holders
	step.old.object.kind == "Namespace"
])

# taken_with lists the steps whose objects go when this one's does: what is in a Namespace, and
# the instances of a CRD. It knows only the resources that the preview or the state lists.
taken_with(holder) := [step |
	some step in _contents[_holds(holder)]
	not _in_another_cluster(step, holder)
]

# One stack may use a name in two clusters. It then declares the Namespace once for each provider.
_in_another_cluster(step, holder) if {
	step.old.provider != holder.old.provider
	[step.old.provider, _holds(holder)] in _declared
}

_declared := {[step.old.provider, _holds(step)] | some step in _holders}

_holder_types := {
	"kubernetes:core/v1:Namespace",
	"kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition",
	"kubernetes:apiextensions.k8s.io/v1beta1:CustomResourceDefinition",
}

_holders := [step |
	some step in input.preview.steps
	step.type in _holder_types
]

# The Namespaces and CRDs that the update destroys.
destroyed_holders := [step |
	some step in destroyed
	step.type in _holder_types
]

_holds(step) := step.old.object.name if step.old.object.kind == "Namespace"

_holds(step) := [spec.group, spec.names.kind] if {
	step.old.object.kind == "CustomResourceDefinition"
	spec := step.old.inputs.spec
}

_doomed := {_holds(step) | some step in destroyed_holders}

_contents := grouped(array.concat(
	[[step.old.object.namespace, step] |
		some step in input.preview.steps
		step.old.object.namespace in _doomed
	],
	[[kind, step] |
		some step in input.preview.steps
		kind := [step.old.object.group, step.old.object.kind]
		kind in _doomed
	],
))

# holds names what a step's old resource keeps, such as "database", if losing it loses data.
holds(step) := data.pulwark.data.stateful_types[token] if {
	token := _unversioned[object.get(step.old, "type", step.type)]
	not _member_of_cluster(step, token)
}

holds(step) := "stack" if {
	is_stack(step)
	step.old.inputs.spec.destroyOnFinalize == true
	not step.old.inputs.spec.preview == true
}

holds(step) := "set of claims" if {
	step.old.object.kind == "StatefulSet"
	step.old.object.group == "apps"
	step.old.inputs.spec.volumeClaimTemplates[0]
	_loses_claims(step)
}

is_stack(step) if {
	step.old.object.kind == "Stack"
	step.old.object.group == "pulumi.com"
}

# Azure Native may put an API version in a type's module: storage/v20230101.
_unversioned := {token: regex.replace(token, `^(azure-native:[^/:]+)/v\d{8}[a-z]*:`, "$1:") |
	some token in {object.get(step.old, "type", step.type) | some step in destroyed}
}

# An Aurora instance keeps its data in its cluster.
_member_of_cluster(step, "aws-native:rds:DbInstance") if step.old.inputs.dbClusterIdentifier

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

_orphans(step) if step.old.inputs.metadata.annotations["pulumi.com/deletionPropagationPolicy"] in {"orphan", "Orphan"}
