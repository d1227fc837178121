package pulwark.lib

# "protected", "guarded" or "disposable"; undefined for an object that has nothing to lose.
level(obj) := "protected" if {
	protected(obj)
} else := "disposable" if {
	_at_stake(obj)
	_released(obj)
} else := "guarded" if {
	_at_stake(obj)
}

protected(obj) if {
	protect_label(obj) == "true"
	not obj.kind in {"Endpoints", "EndpointSlice"} # they copy their Service's labels
}

protected(obj) if {
	is_stack(obj)
	in_protected_namespace(obj)
}

protected(obj) if {
	holds_data(obj)
	in_protected_namespace(obj)
}

protected(obj) if {
	some claim in claims_taken_by(obj)
	_protected_claim(claim)
}

protected(obj) if _takes_protected_volume(obj)

# The provisioner deletes the disk before it asks to delete the volume.
_takes_protected_volume(claim) if {
	is_claim(claim)
	filled(claim.spec.volumeName)
	claim.status.phase == "Bound"
	pulwark.readable({"resource": "persistentvolumes"})
	some volume in _volumes_near(claim)
	volume.metadata.name == claim.spec.volumeName
	volume.spec.persistentVolumeReclaimPolicy == "Delete"
	protect_label(volume) == "true"
}

# One read, whether the request is about one claim or about all in a Namespace.
_volumes_near(claim) := [pulwark.get({"resource": "persistentvolumes", "name": claim.spec.volumeName, "live": true})] if {
	claim == subject
} else := pulwark.list({"resource": "persistentvolumes", "labels": "pulwark.dev/protect=true", "live": true})

_protected_claim(claim) if _takes_protected_volume(claim)

_protected_claim(claim) if protect_label(claim) == "true"

_protected_claim(claim) if in_protected_namespace(claim)

guarded(obj) if level(obj) == "guarded"

# Unlike level, this also answers for an object with nothing to lose.
disposable(obj) if {
	_released(obj)
	not protected(obj)
}

# "" for an object without the label.
protect_label(obj) := text_at(obj, ["metadata", "labels", "pulwark.dev/protect"])

in_protected_namespace(obj) if protect_label(namespace_of(obj)) == "true"

_at_stake(obj) if armed(obj)

_at_stake(obj) if {
	managed(obj)
	holds_data(obj)
}

_released(obj) if {
	_labelled_disposable(obj)
} else if {
	input.settings.unlabelled == "disposable"
} else if {
	_gives_up(creator(obj))
}

_labelled_disposable(obj) if {
	protect_label(obj) == "false"
} else if {
	protect_label(namespace_of(obj)) == "false"
}

# The delete of a terminating Stack was admitted, and its destroy must finish.
_gives_up(stack) if {
	armed(stack)
	terminating(stack)
}

_gives_up(stack) if {
	_labelled_disposable(stack)
	protect_label(stack) != "true"
	not in_protected_namespace(stack)
}

# Why an object is protected, to follow its name.
why_protected(obj) := "is labelled protected" if {
	protect_label(obj) == "true"
} else := "is in a protected Namespace" if {
	in_protected_namespace(obj)
} else := "would take its protected PersistentVolume with it" if {
	is_claim(obj)
} else := "owns a protected claim"
