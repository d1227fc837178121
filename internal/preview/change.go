package preview

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
)

// Objects returns a step's Kubernetes object after and before it, as admission would see them.
// A replacement is a new object, so it has no old one. Both are absent where the step leaves no
// object, or the file does not say what it would hold.
func (s *Step) Objects() (object, old document.Object) {
	object = s.New.Declared()
	if !object.Exists() || s.Op == apitype.OpReplace || s.Old == nil || s.Old.Object == nil {
		return object, old
	}

	// What others have written on the live object outlasts Pulumi's apply.
	live, declared := s.Old.Object, s.Old.Inputs.Object("metadata", "labels")
	old = ofKind(s.Old.Inputs, object.GroupVersionKind())
	live.Labels.Each(func(key string, value *ast.Term) {
		if declared.Get(key) != nil {
			return
		}
		old = withLabel(old, key, value)
		if object.Get("metadata", "labels", key) == nil {
			object = withLabel(object, key, value)
		}
	})
	if live.Status.Exists() {
		object, old = object.With(live.Status.Term(), "status"), old.With(live.Status.Term(), "status")
	}
	return object, old
}

// Declared returns the Kubernetes object that a resource's inputs describe, if they do.
func (r *Resource) Declared() document.Object {
	if r == nil || !r.Inputs.Exists() {
		return document.Object{}
	}
	kind, ok := r.Kind()
	if !ok {
		return document.Object{}
	}
	return ofKind(r.Inputs, kind)
}

func ofKind(inputs document.Object, kind schema.GroupVersionKind) document.Object {
	if inputs.GroupVersionKind() == kind {
		return inputs
	}
	return inputs.WithText(kind.GroupVersion().String(), "apiVersion").WithText(kind.Kind, "kind")
}

// withLabel leaves alone metadata or labels that cannot be seen.
func withLabel(object document.Object, key string, value *ast.Term) document.Object {
	if IsOpaque(object.Get("metadata")) || IsOpaque(object.Get("metadata", "labels")) {
		return object
	}
	return object.With(value, "metadata", "labels", key)
}

// IsOpaque reports whether a value stands for one that is secret or unknown.
func IsOpaque(value *ast.Term) bool {
	text := document.Text(value)
	return text == Secret || text == Unknown
}

// WithoutOpaque returns an object less its secret and unknown values, and where those were.
func WithoutOpaque(object document.Object) (document.Object, []document.Path) {
	var paths []document.Path
	rest := document.Rewrite(object.Term(), func(path document.Path, value *ast.Term) *ast.Term {
		if !IsOpaque(value) {
			return value
		}
		paths = append(paths, slices.Clone(path))
		return nil
	})
	return document.AsObject(rest), paths
}
