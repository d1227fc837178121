# METADATA
# title: What is protected or holds data is not deleted
# description: |
#   Refuses the delete, by anyone, of a protected object, and of a guarded one: an object of
#   Pulumi's that holds data and has no label. In a terminating Namespace every delete passes,
#   except that of a protected object of a kind that Pulwark cannot read, which `cascade-delete`
#   could not see. `stack-destroy` guards armed Stacks.
# custom:
#   match: [{resources: ["*"], operations: [DELETE]}]
#   reads: [namespaces, persistentvolumeclaims, persistentvolumes, statefulsets.apps, stacks.pulumi.com]
package pulwark.rules.protect.protected_delete

import data.pulwark.lib

deny contains {
	"msg": sprintf("%s %s%s", [lib.describe(lib.subject), lib.why_protected(lib.subject), _owner_waits]),
	"fix": sprintf("To keep it, %s. To DELETE it: %s", [_keep, lib.release_command(lib.subject)]),
	"despite_cleanup": _unseen,
	"excepted_by": _also_excepted_by,
} if {
	_level == "protected"
}

deny contains {
	"msg": sprintf("deleting %s would lose %s%s", [lib.describe(lib.subject), _loss, _owner_waits]),
	"fix": sprintf("To keep the data, %s. To DESTROY it: %s", [_keep, lib.release_command(lib.subject)]),
} if {
	_level == "guarded"
	not lib.is_stack(lib.subject)
}

_level := lib.level(lib.subject)

_claims contains claim.metadata.name if some claim in lib.claims_taken_by(lib.subject)

_loss := concat(" ", ["the data in its claims", lib.summary(_claims)]) if {
	count(_claims) > 0
} else := "every object of its kind" if {
	lib.subject.kind == "CustomResourceDefinition"
} else := "the data that it holds"

_keep := "delete it with --cascade=orphan" if {
	count(_claims) > 0
	lib.protect_label(lib.subject) != "true"
} else := "undo the change that deletes or replaces it, or have Pulumi forget it with retainOnDelete" if {
	lib.managed(lib.subject)
} else := "leave it in place"

_owner_waits := sprintf("; its owner %s %s may stay terminating until this is settled", [owner.kind, owner.name]) if {
	input.review.userInfo.username in {"system:serviceaccount:kube-system:generic-garbage-collector", "system:kube-controller-manager"}
	owner := lib.subject.metadata.ownerReferences[0]
} else := ""

default _unseen := false

_unseen if {
	lib.protect_label(lib.subject) == "true"
	not lib.terminating(lib.subject)
	not pulwark.readable({"resource": lib.resource_of(lib.subject)})
}

# Whoever was let delete the Namespace was let delete this.
_also_excepted_by := ["cascade-delete" | lib.cleanup]
