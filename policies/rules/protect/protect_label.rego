# METADATA
# title: Protection is lifted only by an Exception
# description: |
#   Refuses removing or changing `pulwark.dev/protect: "true"`, and any value but `"true"` and
#   `"false"`. It also refuses handing a claim in a protected Namespace to a Pod, which would make
#   it scratch space. It warns of a protected PersistentVolume that would go with an unprotected claim.
# custom:
#   match: [{resources: ["*"], operations: [CREATE, UPDATE]}]
#   reads: [namespaces, persistentvolumeclaims]
package pulwark.rules.protect.protect_label

import data.pulwark.lib

deny contains _bad(value, _field) if {
	value := input.review.object.metadata.labels["pulwark.dev/protect"]
	not value in {"true", "false"}
}

deny contains _bad(value, ["spec", template, _field]) if {
	lib.operator_kind == "Stack"
	some template in ["workspaceTemplate", "updateTemplate"]
	value := input.review.object.spec[template].metadata.labels["pulwark.dev/protect"]
	not value in {"true", "false"}
}

deny contains _lifted(_field) if {
	input.review.oldObject.metadata.labels["pulwark.dev/protect"] == "true"
	lib.protect_label(input.review.object) != "true"
	not lib.subject.kind in {"Endpoints", "EndpointSlice"} # they follow their Service
}

deny contains _lifted(["metadata", "ownerReferences"]) if {
	input.review.kind.kind == "PersistentVolumeClaim"
	input.review.operation == "UPDATE"
	lib.pod_owned(input.review.object)
	lib.holds_data(input.review.oldObject)
	lib.in_protected_namespace(input.review.oldObject)

	# The StatefulSet controller does this when it scales down.
	not regex.match(`^system:(serviceaccount:kube-system:|kube-controller-manager$)`, lib.text_at(input.review, ["userInfo", "username"]))
}

# Other people's claims are deleted unseen, unless they are labelled.
warn contains {
	"msg": sprintf("%s is protected, but its disk is deleted with its claim", [lib.describe(lib.subject)]),
	"field": "spec.persistentVolumeReclaimPolicy",
	"fix": "Set it to Retain, or protect the claim too",
} if {
	input.review.object.spec.persistentVolumeReclaimPolicy == "Delete"
	input.review.object.metadata.labels["pulwark.dev/protect"] == "true"
	not _claim_is_protected
}

_claim_is_protected if {
	bound := input.review.object.spec.claimRef
	claim := pulwark.get({"resource": "persistentvolumeclaims", "namespace": bound.namespace, "name": bound.name, "live": true})
	lib.protect_label(claim) == "true"
}

_field := ["metadata", "labels", "pulwark.dev/protect"]

_bad(value, field) := {
	"msg": sprintf("the label pulwark.dev/protect is %s, which protects nothing", [json.marshal(value)]),
	"field": field,
	"fix": `Write "true" or "false"`,
}

_lifted(field) := {
	"msg": sprintf("this would lift the protection of %s", [lib.describe(lib.subject)]),
	"field": field,
	"fix": sprintf("To keep it protected, leave this as it was. To lift it: %s", [lib.allow_only(["protect-label"], [lib.subject])]),
}
