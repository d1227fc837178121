# METADATA
# title: A Namespace or a CRD takes nothing of value with it
# description: |
#   Once admitted, such a delete cannot be stopped halfway without harm, so this refuses it at once
#   and names what would be lost. A Namespace must not hold a protected or guarded object, Bound
#   claims of a workload of Pulumi's, or any armed Stack, even a disposable or terminating one: a
#   destroy cannot run in a terminating Namespace. A CRD must have no protected or guarded instances,
#   and one of Pulumi's must have instances that Pulwark can read.
# custom:
#   match:
#     - resources: [namespaces, customresourcedefinitions.apiextensions.k8s.io]
#       operations: [DELETE]
#   reads: [namespaces, persistentvolumeclaims, persistentvolumes, statefulsets.apps, stacks.pulumi.com]
package pulwark.rules.protect.cascade_delete

import data.pulwark.lib

deny contains {
	"msg": sprintf("deleting %s would take with it %s", [
		lib.describe(lib.subject),
		lib.summary({sprintf("%s (%s)", [lib.describe(obj), _why(obj)]) | some obj in _losses}),
	]),
	"fix": sprintf("To keep them, %s. To DESTROY them: %s", [_keep, _command]),
	"at_stake": _losses,
} if {
	count(_losses) > 0
}

deny contains {
	"msg": sprintf("deleting %s would take every object of its kind, and Pulwark may not read them", [lib.describe(lib.subject)]),
	"fix": sprintf("To keep them, leave it in place. To DESTROY them: %s", [lib.release_command(lib.subject)]),
} if {
	not pulwark.readable({"resource": _defined})
	_pulumis_own
}

_defined := lib.defined_by(lib.subject) if lib.subject.kind == "CustomResourceDefinition"

_home := lib.subject.metadata.name if lib.subject.kind == "Namespace"

_losses contains obj if {
	pulwark.readable({"resource": _defined})
	some obj in pulwark.list({"resource": _defined})
	lib.level(obj) != "disposable"
}

_losses contains obj if {
	some obj in pulwark.list({"resource": "*", "namespace": _home, "labels": "pulwark.dev/protect=true"})
	lib.protected(obj)
	not lib.terminating(obj)
}

_losses contains stack if {
	some stack in lib.stacks_in(_home)
	_must_stay(stack)
}

_losses contains claim if {
	some claim in lib.data_claims(_home)
	not lib.disposable(claim)
	_kept(claim)
}

_must_stay(stack) if lib.armed(stack)

_must_stay(stack) if {
	lib.protected(stack)
	not lib.terminating(stack)
}

_kept(claim) if lib.level(claim) != "disposable"

_kept(claim) if {
	some user in _users(claim)
	lib.managed(user)
	not lib.disposable(user)
}

# A destroy deletes a StatefulSet before its Namespace, and the claims stay behind with no mark.
_kept(claim) if {
	_pulumis_own
	regex.match(`.-.+-\d+$`, claim.metadata.name)
	every user in _users(claim) {
		_passing(user)
	}
}

# Whose an unreadable owner is cannot be known. Where Pulumi deploys, it is likely Pulumi's too.
_kept(claim) if {
	some holder in ({claim} | _workloads_of(claim))
	some reference in lib.ancestors(holder)
	lib.is_custom(reference)
	not pulwark.readable({"resource": lib.resource_of(reference)})
	_pulumi_deploys_here
}

# A set's last Pod, or a backup, does not tell whose the claim is.
_passing(user) if user.kind in {"Pod", "Job", "CronJob"}

_passing(user) if lib.terminating(user)

_pulumis_own if {
	_made_by_pulumi
	not lib.disposable(lib.subject)
}

_made_by_pulumi if lib.managed(lib.subject)

# Only an apply of a bare name, as Pulumi sends, leaves no manager. Files from kubectl hide them all.
_made_by_pulumi if {
	_home
	input.review.uid
	lib.filled(lib.subject.metadata.creationTimestamp)
	not lib.subject.metadata.managedFields
}

_pulumi_deploys_here if {
	_pulumis_own
} else if {
	count(pulwark.list({"resource": "*", "namespace": _home, "labels": "pulwark.dev/managed=true", "limit": 1})) > 0
}

# The workloads that use a claim, and whatever owns them or it.
_users(claim) := _workloads_of(claim) | {lib.owner(reference, _home) |
	some holder in ({claim} | _workloads_of(claim))
	some reference in lib.ancestors(holder)
}

_workloads_of(claim) := union({object.get(_workloads_by_claim, key, set()) |
	some key in [claim.metadata.name, lib.claim_stem(claim)]
})

_workloads_by_claim[key] contains workload if {
	some resource in ["statefulsets.apps", "deployments.apps", "daemonsets.apps", "jobs.batch", "cronjobs.batch", "pods"]
	pulwark.readable({"resource": resource})
	some workload in pulwark.list({"resource": resource, "namespace": _home})
	some key in (_mounted(workload) | lib.claim_stems(workload))
}

_mounted(workload) := {volume.persistentVolumeClaim.claimName |
	some path in [["spec"], ["spec", "template", "spec"], ["spec", "jobTemplate", "spec", "template", "spec"]]
	some volume in object.get(workload, path, {}).volumes
}

_why(obj) := "protected" if {
	lib.protected(obj)
} else := "armed" if {
	lib.armed(obj)
} else := "holds data"

_keep := "leave it in place; delete or disarm the Stacks first, since no destroy could run afterwards" if {
	some obj in _losses
	lib.armed(obj)
} else := "leave it in place, or move them first"

# A Namespace's label frees the data in it, but not what is protected or armed.
_command := lib.label_command([lib.subject]) if {
	_home
	not lib.protected(lib.subject)
	every obj in _losses {
		_why(obj) == "holds data"
	}
} else := lib.allow_command([lib.subject])
