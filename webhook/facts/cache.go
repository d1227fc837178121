package facts

import (
	"context"
	"errors"
	"sync"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// Cache answers from watches where a question allows it, and live otherwise. It never answers
// from a watch that has lost its connection.
type Cache struct {
	*Client

	lifetime context.Context //nolint:containedctx // Watches start on demand, and outlive the request that needed them.
	redact   func(document.Object) (document.Object, error)
	changed  func(Resource)

	mutex   sync.RWMutex
	watches map[string]*watch // by each name that a resource was asked for by
}

// NewCache returns a cache whose watches end with lifetime. Objects pass through redact before they
// are kept, and changed is called after each change.
func NewCache(lifetime context.Context, client *Client, redact func(document.Object) (document.Object, error), changed func(Resource)) *Cache {
	return &Cache{Client: client, lifetime: lifetime, redact: redact, changed: changed, watches: map[string]*watch{}}
}

// Find implements inventory.Facts.
func (c *Cache) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	if query.Live || query.Resource == inventory.Everything {
		return c.Client.Find(ctx, query)
	}
	w, err := c.watch(ctx, query.Resource)
	if w == nil {
		return nil, err
	}
	if !w.resource.Namespaced {
		query.Namespace = ""
	}
	if query.Index != nil { // the API server cannot answer this one
		store, err := w.await(ctx)
		if err != nil {
			return nil, err
		}
		return store.Find(query)
	}
	if store := w.current(); store != nil {
		// What a name does not find may have been created a moment ago.
		if found, err := store.Find(query); len(found) > 0 || query.Name == "" {
			return found, err
		}
	}
	return c.find(ctx, w.resource, query)
}

// Load returns once the resources that the cluster serves are in the cache.
func (c *Cache) Load(ctx context.Context, resources ...string) error {
	var problems []error
	for _, name := range resources {
		w, err := c.watch(ctx, name)
		if w != nil {
			_, err = w.await(ctx)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// Watched returns the objects of a resource if they are in the cache and up to date, and else nil. It starts no watch.
func (c *Cache) Watched(resource Resource) *inventory.Store {
	c.mutex.RLock()
	w := c.watches[resource.String()]
	c.mutex.RUnlock()
	if w == nil {
		return nil
	}
	return w.current()
}

// watch returns the watch of a resource, started if need be, or nil if the cluster does not serve it.
func (c *Cache) watch(ctx context.Context, name string) (*watch, error) {
	c.mutex.RLock()
	w := c.watches[name]
	c.mutex.RUnlock()
	if w != nil {
		return w, nil
	}
	resource, served, err := c.Resolve(ctx, name)
	if !served {
		return nil, err
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if w = c.watches[resource.String()]; w == nil {
		w = newWatch(c, resource)
		go func() {
			w.run(c.lifetime)
			c.forget(w)
		}()
	}
	c.watches[name], c.watches[resource.String()] = w, w
	return w, nil
}

// forget drops the watch of a resource that is no longer served.
func (c *Cache) forget(gone *watch) {
	c.mutex.Lock()
	for name, w := range c.watches {
		if w == gone {
			delete(c.watches, name)
			c.resources.Remove(name)
		}
	}
	c.mutex.Unlock()
	c.changed(gone.resource)
}
