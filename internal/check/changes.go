package check

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/manifest"
)

// change is a request, and where it was written.
type change struct {
	request engine.Request
	source  manifest.Document
	// within leads from the document to the object.
	within document.Path
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(object document.Object) identity {
	return identity{object.GroupVersionKind().GroupKind(), object.Namespace(), object.Name()}
}

var stackKind = schema.GroupKind{Group: "pulumi.com", Kind: "Stack"}

// changes works out the request for each document, and fills the facts with the state that they lead to.
func (c *checker) changes(documents, old, known []manifest.Document) ([]change, error) {
	c.placeInNamespaces(documents, old, known)
	live := map[identity]document.Object{}
	for _, source := range known {
		live[identityOf(source.Object)] = source.Object
		c.facts.Put(source.Object)
	}
	before := map[identity]document.Object{}
	for _, source := range old {
		before[identityOf(source.Object)] = source.Object
	}

	var changes []change
	remove := func(source manifest.Document) {
		object := cmp.Or(live[identityOf(source.Object)], source.Object) // admission judges a delete by what is stored
		changes = append(changes, change{request: engine.NewRequest(document.Object{}, object), source: source})
		if identityOf(object).kind == stackKind { // so that it neither needs nor clashes with anything
			object = object.WithText("1970-01-01T00:00:00Z", "metadata", "deletionTimestamp")
		}
		c.addFact(object)
	}
	kept := map[identity]bool{}
	for _, source := range documents {
		id := identityOf(source.Object)
		kept[id] = true
		switch {
		case id.kind.Kind == "AdmissionReview":
			request, err := engine.ReadReview(source.Object)
			if err != nil {
				return nil, source.Errorf(nil, "this AdmissionReview cannot be judged: %v", err)
			}
			within := manifest.Field("request", "object")
			if request.Operation == engine.Delete {
				within = manifest.Field("request", "oldObject")
			}
			changes = append(changes, change{request, source, within})
		case c.Delete:
			remove(source)
		default:
			object, was := withLiveLabel(source.Object, before[id], live[id])
			changes = append(changes, change{request: engine.NewRequest(object, was), source: source})
			c.addWritten(withLiveState(object, live[id]))
		}
	}
	for _, source := range old {
		if !kept[identityOf(source.Object)] {
			remove(source)
		}
	}
	return changes, nil
}

// withLiveLabel returns an object as an apply leaves it, and as it was stored. A label that kubectl or
// pulwark protect set is in no manifest, and outlasts an apply that does not name it.
func withLiveLabel(object, old, live document.Object) (_, _ document.Object) {
	keys := []string{"metadata", "labels", v1alpha1.ProtectLabel}
	label, declared := live.Get(keys...), old.Get(keys...) != nil
	if !declared && object.Get(keys...) == nil {
		object = object.With(label, keys...)
	}
	if !old.Exists() {
		return object, old
	}
	if !declared || document.Text(label) == "true" {
		old = old.With(label, keys...)
	}
	return object, withLiveState(old, live)
}

// withLiveState gives a manifest what only the cluster knows of it, such as that a claim is Bound and Pulumi's.
func withLiveState(object, live document.Object) document.Object {
	for _, keys := range [][]string{
		{"status"}, {"metadata", "uid"}, {"metadata", "managedFields"}, {"metadata", "ownerReferences"},
		{"metadata", "labels", v1alpha1.ManagedLabel}, {"metadata", "annotations", "pulwark.dev/stack"},
	} {
		if value := live.Get(keys...); value != nil && object.Get(keys...) == nil {
			object = object.With(value, keys...)
		}
	}
	return object
}

// placeInNamespaces does what kubectl -n does.
func (c *checker) placeInNamespaces(lists ...[]manifest.Document) {
	clusterScoped := map[schema.GroupKind]bool{}
	for _, source := range slices.Concat(lists...) {
		if crd := source.Object; crd.Text("kind") == "CustomResourceDefinition" && crd.Text("spec", "scope") == "Cluster" {
			clusterScoped[schema.GroupKind{Group: crd.Text("spec", "group"), Kind: crd.Text("spec", "names", "kind")}] = true
		}
	}
	for _, list := range lists {
		for i, source := range list {
			if id := identityOf(source.Object); clusterScoped[id.kind] || inventory.ClusterScoped(id.kind) {
				list[i].Object = source.Object.With(nil, "metadata", "namespace")
			} else if id.namespace == "" {
				list[i].Object = source.Object.WithText(c.Namespace, "metadata", "namespace")
			}
		}
	}
}
