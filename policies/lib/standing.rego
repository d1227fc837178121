package pulwark.lib

# What an audit shows of a stored object, beside its findings.
standing.level := level(subject) if {
	protect_label(subject) != "false"
}

standing.level := "protected" if {
	protect_label(subject) == "false"
	protected(subject)
}

standing.level := "disposable" if {
	protect_label(subject) == "false"
	not protected(subject)
}

standing.creator := id if {
	id := subject.metadata.annotations["pulwark.dev/stack"]
	managed(subject)
}

standing.managed if _seen

standing.armed if armed(subject)

standing.lacks contains describe({"kind": needed.kind, "metadata": {"namespace": namespace, "name": needed.name}}) if {
	armed(subject)
	some needed in _destroy_needs
	pulwark.readable({"resource": resource_of(needed)})
	not source_named(needed)
}

_seen if {
	operator_kind
} else if {
	managed(subject)
}

_destroy_needs contains {"apiVersion": "v1", "kind": "ServiceAccount", "name": service_account.name}

_destroy_needs contains {"apiVersion": "pulumi.com/v1", "kind": "Program", "name": subject.spec.programRef.name} if {
	destroy_needs_source(subject)
}

_destroy_needs contains subject.spec.fluxSource.sourceRef if destroy_needs_source(subject)
