// Package v1alpha1 holds the kinds that configure Pulwark. The same YAML works in a cluster and as a file.
//
// +kubebuilder:object:generate=true
// +groupName=pulwark.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API of Policies and Exceptions.
var GroupVersion = schema.GroupVersion{Group: "pulwark.dev", Version: "v1alpha1"}

// The names that Go code shares with the rules.
const (
	ProtectLabel = "pulwark.dev/protect"
	ManagedLabel = "pulwark.dev/managed"
	// AuthorAnnotation names who last changed an Exception's spec. Only the webhook writes it.
	AuthorAnnotation = "pulwark.dev/author"
	// ProtectedByAnnotation names the Pulumi stack for which `pulwark protect` set the label.
	ProtectedByAnnotation = "pulwark.dev/protected-by"
)

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Policy{}, &PolicyList{}, &Exception{}, &ExceptionList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
