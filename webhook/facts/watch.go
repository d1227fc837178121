package facts

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/parallel"
)

// watch keeps one resource in a Store. An informer would do it at several times the memory, and
// would not say when it is out of date.
type watch struct {
	cache    *Cache
	resource Resource

	mutex sync.Mutex
	store *inventory.Store // nil while it may be out of date
	err   error            // why
	next  chan struct{}    // closed when either changes
}

const retryAfter = 500 * time.Millisecond

func newWatch(cache *Cache, resource Resource) *watch {
	return &watch{cache: cache, resource: resource, next: make(chan struct{})}
}

func (w *watch) set(store *inventory.Store, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err != nil && w.err == nil && w.cache.lifetime.Err() == nil {
		slog.Warn("a watch failed and will start again", "resource", w.resource.String(), "error", err)
	}
	close(w.next)
	w.store, w.err, w.next = store, err, make(chan struct{})
}

func (w *watch) current() *inventory.Store {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.store
}

// await waits for an up-to-date store, but not past a failed try to get one.
func (w *watch) await(ctx context.Context) (*inventory.Store, error) {
	for waited := false; ; waited = true {
		w.mutex.Lock()
		store, err, next := w.store, w.err, w.next
		w.mutex.Unlock()
		if store != nil || waited && apierrors.IsForbidden(err) {
			return store, err
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil, fmt.Errorf("%s are not loaded yet: %w", w.resource, cmp.Or(err, ctx.Err()))
		}
	}
}

// run returns when ctx ends or the resource is no longer served.
func (w *watch) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := w.listAndFollow(ctx)
		if apierrors.IsNotFound(err) {
			w.set(&inventory.Store{}, nil)
			return
		}
		w.set(nil, err)
		select {
		case <-time.After(retryAfter):
		case <-ctx.Done():
		}
	}
}

func (w *watch) listAndFollow(ctx context.Context) error {
	store := &inventory.Store{}
	var batch []document.Object
	keepBatch := func() error {
		defer func() { batch = nil }()
		return parallel.Each(len(batch), func(i int) error {
			w.keep(store, batch[i])
			return nil
		})
	}
	version, err := w.cache.Each(ctx, w.resource, inventory.Query{}, func(object document.Object) error {
		if batch = append(batch, object); len(batch) < 100 {
			return nil
		}
		return keepBatch()
	})
	err = cmp.Or(err, keepBatch())
	for err == nil { // the API server ends every watch after a while
		version, err = w.follow(ctx, store, version)
	}
	return err
}

func (w *watch) follow(ctx context.Context, store *inventory.Store, version string) (string, error) {
	stream, err := w.cache.request(w.resource, "").
		Param("watch", "true").Param("allowWatchBookmarks", "true").Param("resourceVersion", version).Stream(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	w.set(store, nil)
	defer w.set(nil, nil)
	w.cache.changed(w.resource)

	for events, began := jsontext.NewDecoder(stream, jsontext.AllowInvalidUTF8(true)), time.Now(); ; {
		var event struct {
			Type   string         `json:"type"`
			Object jsontext.Value `json:"object"`
		}
		if err := json.UnmarshalDecode(events, &event); errors.Is(err, io.EOF) && time.Since(began) > retryAfter {
			return version, nil
		} else if err != nil {
			return "", err
		}
		object, err := decodeOrOutline(event.Object, w.resource)
		if err != nil {
			return "", err
		}
		version = object.Text("metadata", "resourceVersion")
		switch event.Type {
		case "BOOKMARK":
			continue
		case "ERROR":
			return "", errors.New(object.Text("message"))
		case "DELETED":
			store.Delete(object.Namespace(), object.Name())
		default:
			w.keep(store, object)
		}
		w.cache.changed(w.resource)
	}
}

func (w *watch) keep(store *inventory.Store, object document.Object) {
	redacted, err := w.cache.redact(object)
	if reason := object.Text(Unread); reason != "" {
		err = errors.New(reason)
	}
	if err != nil { // one odd object must not stop the watch, nor bring its secrets in
		slog.Warn("keeping only the metadata of an object", "resource", w.resource.String(), "namespace", object.Namespace(), "name", object.Name(), "error", err)
	}
	store.Put(inventory.NewEntry(redacted))
}
