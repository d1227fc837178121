package pulwark.lib

# A type token in its short form: aws:rds/instance:Instance is aws:rds:Instance, and
# random:RandomId is random:index:RandomId.
short_type(token) := concat(":", [parts[0], "index", parts[1]]) if {
	parts := split(token, ":")
	count(parts) == 2
} else := concat(":", [provider, substring(module, 0, (count(module) - count(name)) - 1), name]) if {
	[provider, module, name] := split(token, ":")
	endswith(lower(module), concat("", ["/", lower(name)]))
} else := token

# Every way to write a type token.
type_spellings(token) := {token, short, long, replace(short, ":index:", ":")} if {
	short := short_type(token)
	[provider, module, name] := split(short, ":")
	long := sprintf("%s:%s/%s%s:%s", [provider, module, lower(substring(name, 0, 1)), substring(name, 1, -1), name])
} else := {token}

# Text that Pulumi takes as it stands.
literal(value) if {
	filled(value)
	not contains(value, "${")
}

# The kinds that Kubernetes keeps outside namespaces.
cluster_scoped_kinds := {
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
	"ClusterTrustBundle", "CustomResourceDefinition", "DeviceClass", "FlowSchema", "IPAddress", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node",
	"PersistentVolume", "PriorityClass", "PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR",
	"StorageClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	"VolumeAttachment", "VolumeAttributesClass",
}
