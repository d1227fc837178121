# METADATA
# title: What is protected or holds data is not replaced
# description: |
#   Pulumi replaces an auto-named object by creating the new one first, then moving its users over.
#   Refusing only the final delete would leave a workload on an empty volume, so this refuses the
#   create: an auto-named object of the same kind, namespace and stem as a protected or guarded one,
#   unless different Stacks made the two. A StatefulSet with Bound claims counts, as its replacement
#   would start on empty ones.
#
#   A named object is deleted first, which `protected-delete` refuses. This rule already refuses
#   the dry run that `pulumi preview` sends for its replacement.
# custom:
#   match: [{resources: ["*"], operations: [CREATE, UPDATE]}]
#   reads: [namespaces, persistentvolumeclaims, persistentvolumes, statefulsets.apps, stacks.pulumi.com]
package pulwark.rules.protect.protected_replace

import data.pulwark.lib

deny contains _refusal(old) if {
	_creates_autonamed
	some old in _namesakes
	not lib.terminating(old)
	not _other_stack(old)
	_worth_keeping(old)
}

# The owner cannot be read, and so neither can its label: only an Exception frees it.
deny contains {
	"msg": sprintf("this would replace %s, whose claim %s holds data", [lib.describe(old), claim.metadata.name]),
	"fix": sprintf("To keep the data, undo the change that forces the replacement. To DESTROY it: %s", [lib.allow_command([old])]),
	"at_stake": [old],
	"excepted_by": ["protected-delete"],
} if {
	_creates_autonamed
	not _readable
	lib.is_custom(_new)
	some claim in lib.data_claims(lib.namespace)
	some owner in lib.ancestors(claim)
	lib.resource_of(owner) == _resource
	_same_stem(owner.name)
	not lib.disposable(claim)
	old := {"apiVersion": owner.apiVersion, "kind": owner.kind, "metadata": {"namespace": lib.namespace, "name": owner.name}}
}

deny contains _refusal(_replaced_by_name) if {
	input.review.dryRun == true
	lib.pulumi_manager(input.review.options.fieldManager)
	lib.level(_replaced_by_name) != "disposable"
}

_refusal(old) := {
	"msg": sprintf("this would replace %s, which %s", [lib.describe(old), _why(old)]),
	"fix": sprintf("To keep it, undo the change that forces the replacement. To DESTROY it: %s", [_release(old)]),
	"at_stake": [old],
	"excepted_by": ["protected-delete"],
}

_why(old) := lib.why_protected(old) if {
	lib.protected(old)
} else := "holds data"

_release(old) := lib.allow_command([old]) if {
	not lib.protected(old)
	lib.in_protected_namespace(old)
} else := lib.release_command(old)

_new := input.review.object

_creates_autonamed if {
	_new.metadata.annotations["pulumi.com/autonamed"] == "true"
	input.review.operation == "CREATE"
	not _stored_already
}

_resource := lib.resource_of(_new)

_readable if pulwark.readable({"resource": _resource})

_stem := regex.find_all_string_submatch_n(`^(.+-)[0-9a-f]{8}$`, _new.metadata.name, 1)[0][1]

_same_stem(name) if {
	name != _new.metadata.name
	regex.replace(name, `[0-9a-f]{8}$`, "") == _stem
}

_candidates := pulwark.list({
	"resource": _resource, "namespace": lib.namespace,
	"prefix": _stem, "labels": _narrowed, "live": true,
}) if {
	_readable
}

# These kinds hold no data, so only a label makes them worth a look.
_narrowed := "pulwark.dev/protect=true" if {
	not _new.kind in {"PersistentVolumeClaim", "PersistentVolume", "StatefulSet", "Stack"}
	not lib.is_custom(_new)
} else := ""

_namesakes contains old if {
	some old in _candidates
	_same_stem(old.metadata.name)
	lib.autonamed(old)
}

# An audit judges what exists as if it were being created.
_stored_already if {
	not input.review.uid
	lib.filled(_new.metadata.uid)
}

_other_stack(old) if {
	old.metadata.annotations["pulwark.dev/stack"] != _creator
	not _renamed_since(old)
}

# A Stack that is gone from the run's namespace may be the run's own, under its old name.
_renamed_since(old) if {
	split(old.metadata.annotations["pulwark.dev/stack"], "/")[0] == lib.run.namespace
	not lib.creator(old)
}

_creator := id if {
	id := lib.run.id
} else := _new.metadata.annotations["pulwark.dev/stack"]

_worth_keeping(old) if lib.level(old) != "disposable"

_worth_keeping(old) if {
	old.kind == "StatefulSet"
	not _given_up(old)
	some claim in lib.data_claims(lib.namespace)
	lib.made_for(claim, old)
}

_given_up(old) if {
	lib.disposable(old)
	not lib.in_protected_namespace(old)
}

# From provider 4.29, the preview of a replacement is the dry-run create of a name that exists.
_replaced_by_name := old if {
	input.review.operation == "CREATE"
	not lib.autonamed(_new)
	_readable
	old := pulwark.get({
		"resource": _resource, "namespace": lib.namespace,
		"name": lib.name_of(_new), "live": true,
	})
	lib.managed(old)
}

# Before that, it is a dry-run apply under a new manager that sets what the old one set. An update
# keeps its manager, an import finds none of Pulumi's, and a Patch sets only a part.
_replaced_by_name := input.review.oldObject if {
	input.review.operation == "UPDATE"
	manager := input.review.options.fieldManager
	not _has_manager(manager)
	before := _applied(input.review.oldObject)
	not _new.metadata.annotations["pulumi.com/patchForce"]
	some fields in before
	2 * count(fields & _applied(_new)[manager]) > count(fields)
}

_has_manager(manager) if input.review.oldObject.metadata.managedFields[_].manager == manager

# The fields outside metadata that each of Pulumi's managers applies.
_applied(obj) := {entry.manager: _leaves(entry.fieldsV1) |
	some entry in obj.metadata.managedFields
	entry.operation == "Apply"
	regex.match(`^pulumi-kubernetes-[0-9a-f]{8}$`, entry.manager)
	not entry.subresource
}

_leaves(fields) := {path |
	walk(json.unmarshal(fields), [path, {}])
	path[0] != "f:metadata"
}
