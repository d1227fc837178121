package audit

import (
	"context"
	"errors"
	"fmt"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/facts"
)

// snapshot is the facts of one audit. It lists a resource when a rule first asks for it, and never again.
type snapshot struct {
	*Auditor

	reach *reach
	gaps  *gaps

	stores   memo[part, *inventory.Store]
	singles  memo[single, *inventory.Store]
	holdings memo[string, holdings] // by namespace
	// wholeStacks spares the API server a second list of them.
	wholeStacks inventory.Store
}

// single is an object of a resource that may not be listed, as a tenant's own Namespace is.
type single struct {
	part

	name string
}

var errMayNotList = errors.New("not allowed to list them")

// Find implements inventory.Facts. Nothing is live: the objects being judged are no newer.
func (s *snapshot) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	var objects []document.Object
	for _, resource := range s.reach.resolve(query.Resource) {
		query := query
		if !resource.Namespaced {
			if query.Resource == inventory.Everything && query.Namespace != "" {
				continue
			}
			query.Namespace = ""
		}
		found, err := s.find(ctx, resource, query)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func (s *snapshot) find(ctx context.Context, resource facts.Resource, query inventory.Query) ([]document.Object, error) {
	// To learn that a CRD has an instance, it need not hold them all.
	if query.Limit > 0 && query.Index == nil && s.reach.covers(part{resource, query.Namespace}) {
		query.Resource = resource.String()
		return s.Cluster.facts.Find(ctx, query)
	}
	store, err := s.storeFor(ctx, resource, query)
	if err != nil {
		return nil, err
	}
	return store.Find(query)
}

// storeFor returns a store that holds all that may be read of what a query selects.
func (s *snapshot) storeFor(ctx context.Context, resource facts.Resource, query inventory.Query) (*inventory.Store, error) {
	if s.Watched != nil {
		if store := s.Watched(resource); store != nil {
			return store, nil
		}
	}
	asked, kept := part{resource, query.Namespace}, part{Resource: resource}
	switch {
	case s.reach.covers(asked):
		if query.Namespace == s.Namespace { // an audit of one namespace need not read the others
			kept.namespace = s.Namespace
		}
	case query.Name != "":
		return s.singles.get(single{asked, query.Name}, func() (*inventory.Store, error) { return s.getOne(ctx, asked, query.Name) })
	case query.Namespace == "" && len(s.reach.parts[resource]) > 0:
		s.gaps.add(fmt.Sprintf("rules compare %s across the cluster, and saw only those that may be listed", resource))
	default:
		return nil, errMayNotList
	}
	return s.stores.get(kept, func() (*inventory.Store, error) { return s.list(ctx, kept) })
}

func (s *snapshot) list(ctx context.Context, kept part) (*inventory.Store, error) {
	store := &inventory.Store{}
	redactors := newPool(s.Workers)
	defer redactors.finish()
	for _, p := range s.reach.within(kept.Resource, kept.namespace) {
		if err := s.Cluster.each(ctx, p, func(object document.Object) error {
			redactors.run(func() {
				if store.Put(inventory.NewEntry(s.redact(object))); s.keepsWhole(p) {
					s.wholeStacks.Put(inventory.NewEntry(object))
				}
			})
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return store, nil
}

// keepsWhole is false in the server, which has the Stacks from its watch and keeps no secret value.
func (s *snapshot) keepsWhole(p part) bool {
	return s.Watched == nil && p.namespace == "" && p.String() == stacks
}

func (s *snapshot) eachWholeStack(ctx context.Context, p part, visit func(document.Object) error) error {
	if _, err := s.storeFor(ctx, p.Resource, inventory.Query{}); err != nil {
		return err
	}
	entries, err := s.wholeStacks.Entries(inventory.Query{})
	for _, entry := range entries {
		object, err := entry.Object()
		if err == nil {
			err = visit(object)
		}
		if err != nil {
			return err
		}
	}
	return err
}

func (s *snapshot) getOne(ctx context.Context, p part, name string) (*inventory.Store, error) {
	found, err := s.Cluster.get(ctx, p, name)
	store := &inventory.Store{}
	if err == nil && len(found) > 0 {
		store.Put(inventory.NewEntry(s.redact(found[0])))
	}
	return store, err
}

func (s *snapshot) redact(object document.Object) document.Object {
	redacted, err := s.Engine.Redact(object)
	if err != nil {
		s.gaps.add(fmt.Sprintf("rules saw only the metadata of %s: %v", engine.NewRequest(object, document.Object{}).Name(), err))
	}
	return redacted
}

// Readable implements inventory.Facts.
func (s *snapshot) Readable(_ context.Context, name string) (bool, error) {
	return s.reach.readable(name), nil
}

// Authorize implements inventory.Facts. Nobody knows who wrote a stored object, so there is nobody to refuse.
func (*snapshot) Authorize(context.Context, authenticationv1.UserInfo, authorizationv1.ResourceAttributes) (inventory.Access, error) {
	return inventory.Allowed, nil
}

// memo works out the value of each key once, however many ask at the same time.
type memo[Key comparable, Value any] struct{ known sync.Map }

func (m *memo[Key, Value]) get(key Key, load func() (Value, error)) (Value, error) {
	once, ok := m.known.Load(key)
	if !ok {
		once, _ = m.known.LoadOrStore(key, sync.OnceValues(load))
	}
	return once.(func() (Value, error))()
}
