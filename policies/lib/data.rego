package pulwark.lib

# Deleting the object loses data.
holds_data(obj) if {
	is_claim(obj)
	_keeps_data(obj)
}

holds_data(obj) if {
	obj.kind == "PersistentVolume"
	obj.status.phase == "Bound"
}

holds_data(obj) if {
	obj.kind == "PersistentVolume"
	obj.status.phase == "Released"
	object.get(obj, ["spec", "persistentVolumeReclaimPolicy"], "Retain") == "Retain"
}

holds_data(obj) if {
	obj.kind == "CustomResourceDefinition"
	resource := defined_by(obj)
	pulwark.readable({"resource": resource})
	count(pulwark.list({"resource": resource, "limit": 1, "live": true})) > 0
}

holds_data(obj) if count(claims_taken_by(obj)) > 0

is_claim(obj) if {
	obj.kind == "PersistentVolumeClaim"
	obj.apiVersion == "v1"
}

_keeps_data(claim) if {
	claim.status.phase == "Bound"
	not pod_owned(claim)
}

pod_owned(claim) if claim.metadata.ownerReferences[_].kind == "Pod"

# The resource that a CRD defines.
defined_by(crd) := concat(".", [crd.spec.names.kind, crd.spec.group])

# The claims that hold data in a namespace; with "", in all.
data_claims(home) := [claim |
	some claim in pulwark.list({"resource": "persistentvolumeclaims", "namespace": home, "live": true})
	_keeps_data(claim)
	not terminating(claim)
]

# The claims with data that the garbage collector would delete after the object.
claims_taken_by(obj) := {claim |
	some claim in data_claims(namespace_name(obj))
	_goes_with(claim, obj)
} if {
	_may_own_claims(obj)
	not _orphans(obj)
} else := set()

_may_own_claims(obj) if {
	filled(obj.metadata.namespace)
	not group_of(obj) in {"", "pulumi.com", "auto.pulumi.com", "policy", "autoscaling"}
	not endswith(group_of(obj), ".k8s.io")
}

_may_own_claims(obj) if is_custom(obj)

is_custom(obj) if {
	group := group_of(obj)
	contains(group, ".")
	not regex.match(`\.k8s\.io$|(^|\.)pulumi\.com$`, group)
}

_orphans(obj) if {
	input.review.operation == "DELETE"
	same_object(obj, input.review.oldObject)
	_orphaning
}

_orphaning if input.review.options.propagationPolicy == "Orphan"

_orphaning if input.review.options.orphanDependents == true

_goes_with(claim, obj) if {
	_deletes_its_claims(obj)
	made_for(claim, obj)
}

_goes_with(claim, obj) if {
	some reference in ancestors(claim)
	refers_to(reference, obj)
}

_deletes_its_claims(workload) if {
	workload.kind == "StatefulSet"
	workload.spec.persistentVolumeClaimRetentionPolicy.whenDeleted == "Delete"
}

# The claim is one that a StatefulSet makes from its templates: TEMPLATE-SET-ORDINAL.
made_for(claim, workload) if {
	some template in workload.spec.volumeClaimTemplates
	regex.replace(claim.metadata.name, `-\d+$`, "-#") == concat("-", [template.metadata.name, workload.metadata.name, "#"])
	claim.metadata.namespace == workload.metadata.namespace
}

refers_to(reference, obj) if {
	reference.kind == obj.kind
	reference.name == obj.metadata.name
	object.get(obj.metadata, "uid", "") in {"", object.get(reference, "uid", "")}
}

# References to the owners of an object, and to theirs, three deep, as far as they can be read.
ancestors(obj) := (parents | grandparents) | _parents_of(grandparents, home) if {
	home := namespace_name(obj)
	parents := _references(obj)
	grandparents := _parents_of(parents, home)
}

_references(obj) := {reference | some reference in obj.metadata.ownerReferences} | {reference |
	# The StatefulSet controller sets this owner, but not at once.
	is_claim(obj)
	some workload in _sets_that_delete_claims(obj.metadata.namespace)
	made_for(obj, workload)
	reference := {
		"apiVersion": "apps/v1", "kind": "StatefulSet", "name": workload.metadata.name,
		"uid": object.get(workload.metadata, "uid", ""),
	}
}

_sets_that_delete_claims(home) := [workload |
	some workload in pulwark.list({"resource": "statefulsets.apps", "namespace": home, "live": true})
	_deletes_its_claims(workload)
]

_parents_of(references, home) := {parent |
	some reference in references
	some parent in owner(reference, home).metadata.ownerReferences
}

# The object behind an owner reference of something in a namespace, if it exists and may be read.
owner(reference, home) := obj if {
	resource := resource_of(reference)
	pulwark.readable({"resource": resource})
	obj := pulwark.get({"resource": resource, "namespace": home, "name": reference.name, "live": true})
	refers_to(reference, obj)
}
