package audit

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// An object's level depends on the claims that it would take with it, and to find those the library lists
// every claim and StatefulSet of the namespace. That suits one request, but would make an audit quadratic.
// So each object is shown only those that may hang below it, and the library decides among them.

// holder names an object within a namespace. It leaves out the group, and so errs towards yes.
type holder struct{ kind, name string }

// holdings gives, for each holder, queries by name for the claims below it and the StatefulSets above those.
type holdings map[holder][]inventory.Query

// holderView is the facts as the level of one object needs them.
type holderView struct {
	*snapshot

	holder holder
}

// Find implements inventory.Facts.
func (v holderView) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	if query.Name != "" || query.Resource != claims && query.Resource != statefulSets {
		return v.snapshot.Find(ctx, query)
	}
	held, err := v.holdings.get(query.Namespace, func() (holdings, error) { return v.holdingsIn(ctx, query.Namespace) })
	if err != nil {
		return nil, err
	}
	var objects []document.Object
	asked := map[inventory.Query]bool{}
	for _, one := range held[v.holder] {
		if one.Resource == query.Resource && !asked[one] {
			found, err := v.snapshot.Find(ctx, one)
			if err != nil {
				return nil, err
			}
			objects, asked[one] = append(objects, found...), true
		}
	}
	return objects, nil
}

func (s *snapshot) holdingsIn(ctx context.Context, namespace string) (holdings, error) {
	query := inventory.Query{Namespace: namespace}
	store, err := s.storeFor(ctx, s.reach.named[claims], query)
	if err != nil {
		return nil, err
	}
	entries, err := store.Entries(query)
	if err != nil {
		return nil, err
	}
	held := holdings{}
	for _, entry := range entries {
		claim, err := entry.Object()
		if err != nil {
			return nil, err
		}
		holders, err := s.holdersOf(ctx, claim)
		if err != nil {
			return nil, err
		}
		queries := []inventory.Query{{Resource: claims, Namespace: entry.Namespace, Name: entry.Name}}
		for _, holder := range holders {
			if holder.kind == "StatefulSet" {
				queries = append(queries, inventory.Query{Resource: statefulSets, Namespace: entry.Namespace, Name: holder.name})
			}
		}
		for _, holder := range holders {
			held[holder] = append(held[holder], queries...)
		}
	}
	return held, nil
}

// holdersOf returns a claim's owners, the StatefulSets that its name fits, and all that is above them.
func (s *snapshot) holdersOf(ctx context.Context, claim document.Object) ([]holder, error) {
	pending := ownersOf(claim)
	if slices.ContainsFunc(pending, func(owner document.Object) bool { return owner.Text("kind") == "Pod" }) {
		return nil, nil // it holds no data, and Pods are too many to list for nothing
	}
	words := strings.Split(claim.Name(), "-") // TEMPLATE-SET-ORDINAL
	for i := 1; i < len(words)-1; i++ {
		set := strings.Join(words[i:len(words)-1], "-")
		pending = append(pending, document.Object{}.WithText("apps/v1", "apiVersion").WithText("StatefulSet", "kind").WithText(set, "name"))
	}

	var holders []holder
	for ; len(pending) > 0; pending = pending[1:] {
		next := holder{strings.Clone(pending[0].Text("kind")), strings.Clone(pending[0].Text("name"))}
		if slices.Contains(holders, next) {
			continue
		}
		holders = append(holders, next)
		kind := schema.FromAPIVersionAndKind(pending[0].Text("apiVersion"), next.kind).GroupKind().String()
		if !s.reach.readable(kind) {
			continue
		}
		found, err := s.Find(ctx, inventory.Query{Resource: kind, Namespace: claim.Namespace(), Name: next.name})
		if err != nil {
			return nil, err
		}
		for _, owner := range found {
			pending = append(pending, ownersOf(owner)...)
		}
	}
	return holders, nil
}

func ownersOf(object document.Object) []document.Object {
	var owners []document.Object
	for _, reference := range document.Elements(object.Get("metadata", "ownerReferences")) {
		owners = append(owners, document.AsObject(reference))
	}
	return owners
}
