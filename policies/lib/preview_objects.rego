package pulwark.lib.preview

# labelled gives the URNs of those steps that had a value of pulwark.dev/protect before the update:
# on a Kubernetes object, or among a cloud resource's tags.
labelled(steps, value) := {step.urn |
	some step in array.concat(having(steps, ["old", "object", "labels", "pulwark.dev/protect"], value), tagged(steps, value))
}

# tagged keeps the steps of cloud resources that had that value. It may list one twice.
tagged(steps, value) := [step |
	some token, typed in pulwark.group(steps, ["type"])
	not startswith(token, "kubernetes:")
	some place in [["tags", "pulwark.dev/protect"], ["tagsAll", "pulwark.dev/protect"], ["tags", 0]]
	path := array.concat(["old", "inputs"], place)
	some alike in pulwark.group(typed, path)
	some step in alike
	tag(step.old.inputs) == value
]

# tag is that label among a cloud resource's inputs. AWS Classic adds its provider's default tags in
# tagsAll, and AWS Native has a list.
tag(inputs) := value if {
	value := inputs.tags["pulwark.dev/protect"]
} else := value if {
	value := inputs.tagsAll["pulwark.dev/protect"]
} else := [entry.value | some entry in inputs.tags; entry.key == "pulwark.dev/protect"][0]

# in_namespaces_labelled keeps the steps whose Namespace the preview has, with a value of the label.
in_namespaces_labelled(steps, value) := [step |
	count(_labelled_namespaces) > 0
	some step in steps
	some namespace in _labelled_namespaces[[_namespace_of(step), value]]
	_under_label(step, namespace, value)
]

# In doubt about the cluster, a label protects, and does not release.
_under_label(step, namespace, "true") if not _in_another_cluster(step, namespace)

_under_label(step, namespace, "false") if step.old.provider == namespace.old.provider

_under_label(step, namespace, "false") if {
	cluster := _cluster_of(step.old.provider)
	cluster == _cluster_of(namespace.old.provider)
	not cluster.kubeconfig == "[secret]"
}

_cluster_settings := {"kubeconfig", "context", "cluster", "clusterIdentifier"}

_cluster_of(provider) := object.filter(inputs, _cluster_settings) if {
	inputs := step_of(provider).old.inputs
} else := {} if {
	is_default_provider(provider)
}

_namespace_of(step) := step.old.object.namespace

_namespace_of(step) := step.old.inputs.namespace if step.type == "kubernetes:helm.sh/v3:Release"

_labelled_namespaces := grouped([[[step.old.object.name, step.old.object.labels["pulwark.dev/protect"]], step] |
	some step in _holders
	step.old.object.kind == "Namespace"
])

# taken_with lists the steps whose objects go when this one's does: what is in a Namespace, and
# the instances of a CRD. It knows only the resources that the preview or the state lists.
taken_with(holder) := [step |
	some step in _contents(_holds(holder))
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
	some token in _holder_types
	some step in by_type[token]
]

# The Namespaces and CRDs that the update destroys.
destroyed_holders := having(_holders, ["destroys"], true)

_holds(step) := step.old.object.name if step.old.object.kind == "Namespace"

_holds(step) := [spec.group, spec.names.kind] if {
	step.old.object.kind == "CustomResourceDefinition"
	spec := step.old.inputs.spec
}

_contents(namespace) := array.concat(object.get(_releases_in, namespace, []), object.get(_objects_in, namespace, [])) if {
	is_string(namespace)
}

_contents([group, kind]) := having(_objects_of[kind], ["old", "object", "group"], group)

default _releases_in := {}

_releases_in := pulwark.group(by_type["kubernetes:helm.sh/v3:Release"], ["old", "inputs", "namespace"])

_objects_in := pulwark.group(input.preview.steps, ["old", "object", "namespace"])

_objects_of := pulwark.group(input.preview.steps, ["old", "object", "kind"])
