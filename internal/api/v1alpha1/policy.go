package v1alpha1

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

// Policy sets the modes and parameters of rules, and adds rules, for some namespaces or all.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=pulwark
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Profile,type=string,JSONPath=`.spec.profile`
// +kubebuilder:printcolumn:name=Max Mode,type=string,JSONPath=`.spec.maxMode`
// +kubebuilder:printcolumn:name=Priority,type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Policy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PolicySpec `json:"spec,omitempty"`
	// +optional
	Status PolicyStatus `json:"status,omitzero"`
}

// PolicySpec is what a Policy asks for. What it leaves out, a Policy of lower priority decides.
type PolicySpec struct {
	// The namespaces that the Policy governs. Absent, it governs all of them and cluster-scoped objects.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// For each setting the highest priority wins, then the first name.
	Priority int32 `json:"priority,omitempty"`
	// The modes of the built-in rules.
	// +kubebuilder:validation:Enum=baseline;restricted
	Profile string `json:"profile,omitempty"`
	// The strictest mode that any rule may have.
	// +kubebuilder:validation:Enum=enforce;warn;audit
	MaxMode Mode `json:"maxMode,omitempty"`
	// The level of armed Stacks and of data that carry no pulwark.dev/protect label.
	// +kubebuilder:validation:Enum=guarded;disposable
	Unlabelled string `json:"unlabelled,omitempty"`
	// By rule id: {mode: enforce|warn|audit|off, parameters: {...}}.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Rules map[string]RuleSetting `json:"rules,omitempty"`
	// Rego source by file name.
	Modules map[string]string `json:"modules,omitempty"`
}

// PolicyStatus says whether the spec is in force.
type PolicyStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// The last spec that loaded. It stays in force while the current one does not load.
	LastLoaded *PolicySpec `json:"lastLoaded,omitempty"`
}

// PolicyList is a list of Policies.
//
// +kubebuilder:object:root=true
type PolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Policy `json:"items"`
}

// The profiles.
const (
	Baseline   = "baseline"
	Restricted = "restricted"
)

// Mode is what becomes of a rule's findings.
type Mode string

// The modes, weakest first.
const (
	Off     Mode = "off"
	Audit   Mode = "audit"
	Warn    Mode = "warn"
	Enforce Mode = "enforce"
)

var modes = []Mode{Off, Audit, Warn, Enforce}

// Validate accepts a known mode or none.
func (m Mode) Validate() error {
	if m != "" && !slices.Contains(modes, m) {
		return fmt.Errorf("mode %q is not one of enforce, warn, audit, off", string(m))
	}
	return nil
}

// Weaker reports whether m does less than other.
func (m Mode) Weaker(other Mode) bool { return slices.Index(modes, m) < slices.Index(modes, other) }

// UnmarshalJSON accepts booleans, which is how a bare off or on leaves a YAML 1.1 parser.
func (m *Mode) UnmarshalJSON(data []byte) error {
	switch text := string(bytes.Trim(data, `"`)); text {
	case "false":
		*m = Off
	case "true", "on":
		*m = Enforce
	case "null":
	default:
		*m = Mode(text)
	}
	return nil
}

// RuleSetting is one entry of a Policy's rules, kept as it was written: one stored Policy
// with a mistake in it must not stop the list of all Policies from decoding.
type RuleSetting struct {
	runtime.RawExtension `json:",inline"`
}

// Read returns the entry's mode and its parameters as JSON. A bare mode stands for {mode: ...}.
func (r RuleSetting) Read() (Mode, []byte, error) {
	var entry struct {
		Mode       Mode                 `json:"mode"`
		Parameters runtime.RawExtension `json:"parameters"`
	}
	var err error
	if bytes.HasPrefix(r.Raw, []byte("{")) {
		err = UnmarshalStrict(r.Raw, &entry)
	} else if len(r.Raw) > 0 {
		err = entry.Mode.UnmarshalJSON(r.Raw)
	}
	return entry.Mode, entry.Parameters.Raw, errors.Join(err, entry.Mode.Validate())
}

// UnmarshalStrict decodes JSON as the API server does: case matters, and an unknown field is an error.
func UnmarshalStrict(data []byte, into any) error {
	strict, err := kjson.UnmarshalStrict(data, into)
	return errors.Join(append(strict, err)...)
}
