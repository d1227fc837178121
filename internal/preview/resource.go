package preview

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
)

// What stands in Inputs for a value that cannot be seen.
const (
	Secret  = "[secret]"
	Unknown = "[unknown]"
)

// Resource is one resource, before or after a step.
type Resource struct {
	URN, Parent resource.URN
	ID          string
	// Provider is the provider's URN, "::" and its id.
	Provider                                  string
	Custom, Protect, RetainOnDelete, External bool
	Inputs                                    document.Object
	// Object is the live Kubernetes object that the resource stands for, if any.
	Object *Object

	dependencies []resource.URN
	condemned    bool // replaced, and waiting to be deleted
	deletedFirst bool // deleted before its replacement is made
	imported     bool
}

// Object is a Kubernetes object as Pulumi last saw it.
type Object struct {
	schema.GroupVersionKind
	Namespace, Name, UID string
	Labels               document.Object
	// Status is kept only for the operator's kinds, whose rules read it.
	Status document.Object
}

// storedResource is a resource as state, digests and events spell it. Its own fields shadow
// those that are costly to decode; outputs, the bulk of a file, are nearly all skipped.
type storedResource struct {
	apitype.ResourceV3
	Inputs  jsontext.Value `json:"inputs"`
	Outputs struct {
		Metadata ifObject[struct {
			UID    any            `json:"uid"`
			Labels jsontext.Value `json:"labels"`
		}] `json:"metadata"`
		Status jsontext.Value `json:"status"`
	} `json:"outputs"`
	PropertyDependencies skipped `json:"propertyDependencies"`
	StackTrace           skipped `json:"stackTrace"`
	Created              skipped `json:"created"`
	Modified             skipped `json:"modified"`
}

type skipped struct{}

func (*skipped) UnmarshalJSONFrom(tokens *jsontext.Decoder) error { return tokens.SkipValue() }

// ifObject skips anything but an object: any output may be a secret, or another provider's.
type ifObject[T any] struct{ value T }

func (o *ifObject[T]) UnmarshalJSONFrom(tokens *jsontext.Decoder) error {
	if tokens.PeekKind() != '{' {
		return tokens.SkipValue()
	}
	return json.UnmarshalDecode(tokens, &o.value)
}

// resource returns nil for nil. urn stands in where the file gives the resource none of its own.
func (s *storedResource) resource(urn resource.URN) (*Resource, error) {
	if s == nil {
		return nil, nil
	}
	if s.URN != "" {
		urn = s.URN
	}
	if err := checkURN(urn); err != nil {
		return nil, err
	}
	inputs, err := masked(s.Inputs)
	if err != nil {
		return nil, fmt.Errorf("the inputs of %s: %w", urn, err)
	}
	r := &Resource{
		URN: urn, Parent: s.Parent, ID: string(s.ID), Provider: s.Provider,
		Custom: s.Custom || s.ID != "", Protect: s.Protect, RetainOnDelete: s.RetainOnDelete, External: s.External,
		dependencies: s.Dependencies, condemned: s.Delete, deletedFirst: s.PendingReplacement, imported: s.ImportID != "",
	}
	r.setInputs(inputs)
	if kind, ok := r.Kind(); ok && r.ID != "" {
		if r.Object, err = s.object(kind, inputs); err != nil {
			return nil, fmt.Errorf("the outputs of %s: %w", urn, err)
		}
	}
	return r, nil
}

func (s *storedResource) object(kind schema.GroupVersionKind, inputs document.Object) (*Object, error) {
	object := &Object{GroupVersionKind: kind, Name: string(s.ID)}
	if namespace, name, ok := strings.Cut(object.Name, "/"); ok {
		object.Namespace, object.Name = namespace, name
	}
	metadata := s.Outputs.Metadata.value
	if uid, _ := metadata.UID.(string); uid != Secret {
		object.UID = uid
	}
	var err error
	if object.Labels, err = masked(metadata.Labels); err != nil {
		return nil, err
	}
	if !object.Labels.Exists() {
		object.Labels = inputs.Object("metadata", "labels")
	}
	if strings.HasSuffix(kind.Group, "pulumi.com") {
		object.Status, err = masked(s.Outputs.Status)
	}
	return object, err
}

// Kind returns the kind of Kubernetes object that the resource is. A Helm Release is none, and
// neither is a Patch, which only edits an object that something else owns.
func (r *Resource) Kind() (schema.GroupVersionKind, bool) {
	token, ok := strings.CutPrefix(string(r.URN.Type()), "kubernetes:")
	apiVersion, kind, _ := strings.Cut(token, ":")
	if !ok || !r.Custom || strings.HasPrefix(apiVersion, "helm.sh/") ||
		strings.HasSuffix(kind, "Patch") && r.Inputs.Text("kind") != kind {
		return schema.GroupVersionKind{}, false
	}
	return schema.FromAPIVersionAndKind(strings.TrimPrefix(apiVersion, "core/"), kind), true
}

// setInputs masks a Kubernetes Secret's values even where the program did not mark them.
func (r *Resource) setInputs(inputs document.Object) {
	if strings.HasPrefix(string(r.URN.Type()), "kubernetes:core/v1:Secret") {
		for _, key := range []string{"data", "stringData"} {
			if inputs.Object(key).Exists() {
				inputs = inputs.WithText(Secret, key)
			}
		}
	}
	r.Inputs = inputs
}

// masked decodes properties, with Secret and Unknown for what cannot be seen. Anything but an
// object gives the absent one.
func masked(text jsontext.Value) (document.Object, error) {
	if len(text) == 0 {
		return document.Object{}, nil
	}
	term, err := document.Decode(text)
	if err != nil {
		return document.Object{}, err
	}
	// An escape could spell either mark.
	if bytes.Contains(text, []byte(sig.Key)) || bytes.Contains(text, []byte(sig.UnknownStringValue)) || bytes.Contains(text, []byte(`\u`)) {
		term = document.Rewrite(term, mask)
	}
	return document.AsObject(term), nil
}

func mask(_ document.Path, value *ast.Term) *ast.Term {
	switch {
	case document.AsObject(value).Text(sig.Key) == sig.Secret:
		return ast.StringTerm(Secret)
	case document.Text(value) == sig.UnknownStringValue:
		return ast.StringTerm(Unknown)
	}
	return value
}

// checkURN guards the methods of resource.URN, which panic on anything else.
func checkURN(urn resource.URN) error {
	if !urn.IsValid() {
		return fmt.Errorf("%.200q is not a URN", urn)
	}
	return nil
}

// Stack returns "PROJECT/STACK" for a resource's URN.
func Stack(urn resource.URN) string { return string(urn.Project()) + "/" + string(urn.Stack()) }

func isDefaultProvider(urn resource.URN) bool {
	return strings.Contains(string(urn), "::pulumi:providers:") && (urn.Name() == "default" || strings.HasPrefix(urn.Name(), "default_"))
}
