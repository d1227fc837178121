package v1alpha1

import (
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultMaxExceptionDuration is how far away an Exception's expiry may be.
const DefaultMaxExceptionDuration = 30 * 24 * time.Hour

// Exception lets named objects past the rules for a while.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=pulwark
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.spec.subjects[0].kind`
// +kubebuilder:printcolumn:name=Namespace,type=string,JSONPath=`.spec.subjects[0].namespace`
// +kubebuilder:printcolumn:name=Subject,type=string,JSONPath=`.spec.subjects[0].name`
// +kubebuilder:printcolumn:name=Rules,type=string,JSONPath=`.spec.rules`
// +kubebuilder:printcolumn:name=Expires,type=string,JSONPath=`.spec.expiresAt`
// +kubebuilder:printcolumn:name=Author,type=string,JSONPath=`.metadata.annotations.pulwark\.dev/author`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.spec.reason`
type Exception struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ExceptionSpec `json:"spec"`
	// +optional
	Status ExceptionStatus `json:"status,omitzero"`
}

// ExceptionSpec says what is let through, why, and until when.
type ExceptionSpec struct {
	// +kubebuilder:validation:MinItems=1
	Subjects []Subject `json:"subjects"`
	// The ids of the rules. Absent: all of them.
	Rules []string `json:"rules,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Reason    string      `json:"reason"`
	ExpiresAt metav1.Time `json:"expiresAt"`
}

// Subject names Kubernetes objects or, by URN, Pulumi resources. In an Exception, * in
// any field stands for any text and ? for one character.
type Subject struct {
	// A kind, or KIND.GROUP where two groups share one.
	Kind string `json:"kind,omitempty"`
	// Absent for cluster-scoped objects.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	URN       string `json:"urn,omitempty"`
}

// ExceptionStatus tells `pulwark allow` when to return.
type ExceptionStatus struct {
	// The generation that the webhook has in force.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// ExceptionList is a list of Exceptions.
//
// +kubebuilder:object:root=true
type ExceptionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Exception `json:"items"`
}

// Open reports whether the Exception is still in force.
func (e *Exception) Open(now time.Time) bool { return now.Before(e.Spec.ExpiresAt.Time) }

// Validate checks a spec that is about to be stored or used.
func (s ExceptionSpec) Validate(now time.Time, maxDuration time.Duration) error {
	var problems []error
	if strings.TrimSpace(s.Reason) == "" {
		problems = append(problems, errors.New("spec.reason is required"))
	}
	if s.ExpiresAt.IsZero() {
		problems = append(problems, errors.New("spec.expiresAt is required"))
	} else if s.ExpiresAt.After(now.Add(maxDuration)) {
		problems = append(problems, fmt.Errorf("spec.expiresAt is more than %g days away", maxDuration.Hours()/24))
	}
	if len(s.Subjects) == 0 {
		problems = append(problems, errors.New("spec.subjects is required"))
	}
	for i, subject := range s.Subjects {
		object := subject.Kind != "" && subject.Name != "" && subject.URN == ""
		if resource := subject.URN != "" && subject == (Subject{URN: subject.URN}); !object && !resource {
			problems = append(problems, fmt.Errorf("spec.subjects[%d] needs either a kind and a name, or only a urn", i))
		}
	}
	return errors.Join(problems...)
}

// String gives "Kind namespace/name", or the URN.
func (s Subject) String() string {
	if s.URN != "" {
		return s.URN
	}
	kind, _, _ := strings.Cut(s.Kind, ".")
	if s.Namespace == "" {
		return kind + " " + s.Name
	}
	return kind + " " + s.Namespace + "/" + s.Name
}
