package pulwark.lib

# Deleting the object loses data.
holds_data(obj) if {
	is_claim(obj)
	_keeps_data(obj)
}

holds_data(obj) if {
	obj.kind == "PersistentVolume"
	obj.apiVersion == "v1"
	obj.status.phase == "Bound"
}

holds_data(obj) if {
	obj.kind == "PersistentVolume"
	obj.apiVersion == "v1"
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
	some claim in (_claims_below(obj) | _claims_deleted_by(obj))
	not _has_another_owner(claim, obj)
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

_claims_below(obj) := {claim |
	home := namespace_name(obj)
	some position, _ in _claims_by_ancestor(home)[[obj.kind, obj.metadata.name]]
	claim := data_claims(home)[position]
	descends_from(claim, obj)
}

# Positions in data_claims, so that each of a CRD's many instances looks only at its own claims.
_claims_by_ancestor(home) := object.union_n([{[reference.kind, reference.name]: {position: true}} |
	some position, claim in data_claims(home)
	some reference in ancestors(claim)
])

_claims_deleted_by(workload) := {claim |
	_deletes_its_claims(workload)
	some claim in data_claims(workload.metadata.namespace)
	made_for(claim, workload)
}

# The garbage collector waits for the last owner.
_has_another_owner(claim, obj) if {
	count(claim.metadata.ownerReferences) > 1
	some reference in claim.metadata.ownerReferences
	not refers_to(reference, obj)
	other := owner(reference, claim.metadata.namespace)
	not terminating(other)
	not descends_from(other, obj)
}

descends_from(obj, ancestor) if {
	some reference in ancestors(obj)
	refers_to(reference, ancestor)
}

_deletes_its_claims(workload) if {
	workload.kind == "StatefulSet"
	workload.spec.persistentVolumeClaimRetentionPolicy.whenDeleted == "Delete"
}

# The claim is one that a StatefulSet makes from its templates: TEMPLATE-SET-ORDINAL.
made_for(claim, workload) if {
	claim.metadata.namespace == workload.metadata.namespace
	claim_stem(claim) in claim_stems(workload)
}

claim_stem(claim) := regex.replace(claim.metadata.name, `-\d+$`, "-#")

claim_stems(workload) := {concat("-", [template.metadata.name, workload.metadata.name, "#"]) |
	some template in workload.spec.volumeClaimTemplates
	filled(template.metadata.name)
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

# The StatefulSet controller makes a set the owner of the claims that it deletes, but not at once.
_references(obj) := {reference | some reference in obj.metadata.ownerReferences} | {reference |
	is_claim(obj)
	reference := _sets_that_delete_claims(obj.metadata.namespace)[claim_stem(obj)]
}

_sets_that_delete_claims(home) := object.union_n([{stem: reference} |
	some name, workload in _sets_in(home)
	_deletes_its_claims(workload)
	reference := {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "uid": text_at(workload, ["metadata", "uid"])}
	some stem in claim_stems(workload)
])

_sets_in(home) := {workload.metadata.name: workload |
	some workload in pulwark.list({"resource": "statefulsets.apps", "namespace": home, "live": true})
}

_parents_of(references, home) := {parent |
	some reference in references
	some parent in owner(reference, home).metadata.ownerReferences
}

# The object behind an owner reference of something in a namespace, if it exists and may be read.
owner(reference, home) := obj if {
	resource_of(reference) == "StatefulSet.apps" # one list, not a read for each
	obj := _sets_in(home)[reference.name]
	refers_to(reference, obj)
} else := obj if {
	resource_of(reference) != "StatefulSet.apps"
	resource := resource_of(reference)
	pulwark.readable({"resource": resource})
	obj := pulwark.get({"resource": resource, "namespace": home, "name": reference.name, "live": true})
	refers_to(reference, obj)
}
