package inventory

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
)

// Files is the Facts of a set of manifests: what is not among them is absent.
type Files struct{ kinds []kindStore }

type kindStore struct {
	kind  schema.GroupKind
	store *Store
}

// NewFiles returns the facts that objects give.
func NewFiles(objects ...document.Object) *Files {
	files := &Files{}
	for _, object := range objects {
		files.Put(object)
	}
	return files
}

// Put adds an object, or replaces the one of its kind and name. It must not run beside Find.
func (f *Files) Put(object document.Object) {
	kind := object.GroupVersionKind().GroupKind()
	for _, known := range f.kinds {
		if known.kind == kind {
			known.store.Put(&Entry{Namespace: object.Namespace(), Name: object.Name(), Labels: object.Labels(), object: object})
			return
		}
	}
	f.kinds = append(f.kinds, kindStore{kind, &Store{}})
	f.Put(object)
}

// Find implements Facts.
func (f *Files) Find(_ context.Context, query Query) ([]document.Object, error) {
	var objects []document.Object
	for _, known := range f.kinds {
		if query.Resource == Everything || Names(query.Resource, known.kind) {
			found, err := known.store.Find(query)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

// Readable implements Facts.
func (*Files) Readable(context.Context, string) (bool, error) { return true, nil }

// Authorize implements Facts.
func (*Files) Authorize(context.Context, authenticationv1.UserInfo, authorizationv1.ResourceAttributes) (Access, error) {
	return NotAsked, nil
}
