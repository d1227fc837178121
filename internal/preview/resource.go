package preview

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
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
	Labels, Status       document.Object
}

// storedResource is a resource as state, digests and events spell it. Its own fields shadow
// those that are costly to decode.
type storedResource struct {
	apitype.ResourceV3
	Inputs               document.Object `json:"inputs"`
	Outputs              outputs         `json:"outputs"`
	PropertyDependencies skipped         `json:"propertyDependencies"`
	StackTrace           skipped         `json:"stackTrace"`
	Created              skipped         `json:"created"`
	Modified             skipped         `json:"modified"`
}

type skipped struct{}

func (*skipped) UnmarshalJSONFrom(tokens *jsontext.Decoder) error { return skip(tokens) }

// skip is SkipValue for what is within one resource: much faster, as it may buffer the value.
func skip(tokens *jsontext.Decoder) error {
	_, err := tokens.ReadValue()
	return err
}

// outputs are the bulk of a file, and only this much of them is kept.
type outputs struct {
	uid            string
	labels, status document.Object
}

func (f *file) outputs(tokens *jsontext.Decoder, into *outputs) error {
	metadata := func(name string) error {
		switch {
		case name == "labels":
			return f.properties(tokens, &into.labels)
		case name == "uid" && tokens.PeekKind() == '"':
			uid, err := tokens.ReadToken()
			into.uid = uid.String()
			return err
		}
		return skip(tokens)
	}
	return members(tokens, func(name string) error {
		switch {
		case name == "metadata" && tokens.PeekKind() == '{':
			return members(tokens, metadata)
		case name == "status":
			return f.properties(tokens, &into.status)
		}
		return skip(tokens)
	})
}

// resource returns nil for nil. urn stands in where the file gives the resource none of its own.
func (s *storedResource) resource(urn resource.URN) (*Resource, error) {
	if s == nil {
		return nil, nil
	}
	urn = cmp.Or(s.URN, urn)
	if err := checkURN(urn); err != nil {
		return nil, err
	}
	r := &Resource{
		URN: urn, Parent: s.Parent, ID: string(s.ID), Provider: s.Provider,
		Custom: s.Custom || s.ID != "", Protect: s.Protect, RetainOnDelete: s.RetainOnDelete, External: s.External,
		dependencies: s.Dependencies, condemned: s.Delete, deletedFirst: s.PendingReplacement, imported: s.ImportID != "",
	}
	r.setInputs(s.Inputs)
	if kind, ok := r.Kind(); ok && r.ID != "" {
		r.Object = &Object{
			GroupVersionKind: kind, Name: r.ID, Status: s.Outputs.status,
			Labels: cmp.Or(s.Outputs.labels, s.Inputs.Object("metadata", "labels")),
		}
		if namespace, name, ok := strings.Cut(r.ID, "/"); ok {
			r.Object.Namespace, r.Object.Name = namespace, name
		}
		if s.Outputs.uid != Secret {
			r.Object.UID = s.Outputs.uid
		}
	}
	return r, nil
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
