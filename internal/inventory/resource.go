package inventory

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ResourceOf names a kind's resource without asking a cluster, by the English plural.
func ResourceOf(kind schema.GroupKind) schema.GroupResource {
	name := strings.ToLower(kind.Kind)
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case name == "endpoints":
	case endsIn("s", "x", "z", "ch", "sh"):
		name += "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		name = name[:len(name)-1] + "ies"
	default:
		name += "s"
	}
	return schema.GroupResource{Group: kind.Group, Resource: name}
}

// Names reports whether name, written as PLURAL.GROUP or Kind.GROUP, stands for kind.
func Names(name string, kind schema.GroupKind) bool {
	return strings.EqualFold(name, kind.String()) || name == ResourceOf(kind).String()
}

// The kinds that Kubernetes and Pulwark keep outside namespaces.
var clusterScoped = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
	"ClusterTrustBundle", "CustomResourceDefinition", "DeviceClass", "Exception", "FlowSchema", "GatewayClass",
	"IPAddress", "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "Policy", "PriorityClass",
	"PriorityLevelConfiguration", "ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass",
	"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	"VolumeAttachment", "VolumeAttributesClass", "VolumeSnapshotClass", "VolumeSnapshotContent",
}

// ClusterScoped reports whether a kind is known to live outside namespaces.
func ClusterScoped(kind schema.GroupKind) bool {
	known := kind.Group == "" || kind.Group == "pulwark.dev" || strings.HasSuffix(kind.Group, ".k8s.io")
	return known && slices.Contains(clusterScoped, kind.Kind)
}

// The common namespaced kinds, and kubectl's short names.
var (
	namespaced = []string{"ConfigMap", "Deployment", "PersistentVolumeClaim", "Program", "Secret", "Service", "Stack", "StatefulSet", "Update", "Workspace"}
	shortNames = map[string]string{
		"cm": "ConfigMap", "crd": "CustomResourceDefinition", "crds": "CustomResourceDefinition", "cj": "CronJob",
		"deploy": "Deployment", "ds": "DaemonSet", "ing": "Ingress", "ns": "Namespace", "po": "Pod", "pv": "PersistentVolume",
		"pvc": "PersistentVolumeClaim", "sa": "ServiceAccount", "sc": "StorageClass", "sts": "StatefulSet", "svc": "Service",
	}
)

// KnownKind spells out a common kind, however kubectl would take it. Any other is returned as it is.
func KnownKind(typed string) string {
	for _, kind := range slices.Concat(namespaced, clusterScoped) {
		if Names(strings.ToLower(typed), schema.GroupKind{Kind: kind}) {
			return kind
		}
	}
	return cmp.Or(shortNames[strings.ToLower(typed)], typed)
}
