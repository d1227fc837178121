# METADATA
# title: A Stack deploys only to its own namespaces
# description: |
#   Refuses a write or a delete by a Stack's run outside the Stack's namespace and `allowed`, and a
#   Program whose literal resources would make one. A run is known by the pod in its token, whatever
#   field manager it picks, and has the settings of its own namespace. Even with `clusterScoped`, a
#   run may not write Pulwark's Policies and Exceptions. A terminating Stack may delete what it created anywhere.
# custom:
#   match:
#     - {resources: ["*/*"], operations: ["*"], by: run}
#     - {resources: [programs.pulumi.com], operations: [CREATE, UPDATE]}
#   mode: {baseline: "off", restricted: enforce}
#   parameters:
#     allowed: {items: {type: string, format: glob}, default: [], description: Globs of further namespaces.}
#     clusterScoped: {default: false, description: Whether cluster-scoped objects may be written.}
#   reads: [stacks.pulumi.com, workspaces.auto.pulumi.com]
package pulwark.rules.scope.target_namespace

import data.pulwark.lib

deny contains {
	"msg": sprintf("Stack %s may not write %s", [lib.run.id, _where(lib.namespace)]),
	"fix": _fix(lib.namespace),
	"despite_cleanup": true,
} if {
	_outside(lib.namespace, lib.run.namespace)

	# These store nothing: they ask who the requester is and what it may do.
	not input.review.kind.group in {"authentication.k8s.io", "authorization.k8s.io"}
	not _winding_up
}

deny contains {
	"msg": sprintf("Stack %s may not write Pulwark's own settings", [lib.run.id]),
	"fix": "Ask a cluster admin",
} if {
	input.review.kind.group == "pulwark.dev"
	input.parameters.clusterScoped
}

deny contains {
	"msg": sprintf("resource %s would write %s", [name, _where(target)]),
	"field": ["program", "resources", name, path],
	"fix": _fix(target),
} if {
	lib.operator_kind == "Program"
	some name, resource in input.review.object.program.resources
	is_string(resource.type)
	not resource.get
	some [path, target] in _targets(resource)
	_outside(target, lib.namespace)
}

# What a Stack made before the rule came must not keep it terminating.
_winding_up if {
	input.review.operation == "DELETE"
	lib.subject.metadata.annotations["pulwark.dev/stack"] == lib.run.id
	lib.terminating(lib.creator(lib.subject))
}

_targets(resource) := [[["type"], ""]] if {
	[provider, version, kind] := split(resource.type, ":")
	provider == "kubernetes"
	_cluster_scoped({"apiVersion": version, "kind": trim_suffix(trim_suffix(kind, "Patch"), "List")})
} else := [[["properties", "kind"], ""]] if {
	startswith(resource.type, "kubernetes:")
	_cluster_scoped(resource.properties)
} else := array.concat(_own_targets(resource), _listed_targets(resource)) if {
	regex.match(`^(kubernetes:|pulumi:providers:kubernetes$)`, resource.type)
}

_own_targets(resource) := [[path, target] |
	some path in [["properties", "metadata", "namespace"], ["properties", "namespace"]]
	target := object.get(resource, path, "")
	lib.literal(target)
]

# The objects of a List or a ConfigGroup.
_listed_targets(resource) := array.concat(
	[_target_of(["properties", list, i], obj) |
		some list in ["items", "objs"]
		some i, obj in resource.properties[list]
	],
	[[["properties", "yaml"], _target_of([], yaml.unmarshal(part))[1]] |
		some text in array.flatten([resource.properties.yaml])
		is_string(text)
		some part in regex.split(`(?m)^---.*$`, text)
		yaml.is_valid(part)
	],
)

_target_of(path, obj) := [[path, "kind"], ""] if {
	_cluster_scoped(obj)
} else := [[path, "metadata", "namespace"], obj.metadata.namespace] if {
	lib.literal(obj.metadata.namespace)
}

_cluster_scoped(obj) if {
	obj.kind in lib.cluster_scoped_kinds
	not lib.is_custom({"apiVersion": lib.text_at(obj, ["apiVersion"])})
}

_outside("", _) if not input.parameters.clusterScoped

_outside(target, home) if {
	not target in {"", home}
	not lib.matches_any(input.parameters.allowed, target)
}

_where(target) := "cluster-scoped objects" if {
	target == ""
} else := concat(" ", ["to namespace", target])

_fix(target) := "Keep to namespaced objects, or have the rule's parameter clusterScoped set" if {
	target == ""
} else := "Keep to the Stack's own namespace, or have this one added to the rule's parameter allowed"
