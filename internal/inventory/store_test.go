package inventory_test

import (
	"strings"
	"testing"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

func entry(namespace, name, colour string) *inventory.Entry {
	return inventory.NewEntry(document.Object{}.WithText(namespace, "metadata", "namespace").WithText(name, "metadata", "name").
		WithText(colour, "metadata", "labels", "colour"))
}

func expect(t *testing.T, store *inventory.Store, query inventory.Query, want string) {
	t.Helper()
	objects, err := store.Find(query)
	var names []string
	for _, object := range objects {
		names = append(names, object.Namespace()+"/"+object.Name())
	}
	if got := strings.Join(names, " "); got != want || err != nil {
		t.Errorf("%+v: want %q, got %q and %v", query, want, got, err)
	}
}

func TestQueriesAndIndexesFollowEveryChange(t *testing.T) {
	var store inventory.Store
	byColour := &inventory.Index{Name: "i", Keys: func(object document.Object) ([]string, error) { return []string{object.Labels()["colour"]}, nil }}
	store.Put(entry("b", "db-1", "red"))
	store.Put(entry("a", "web", "red"))
	store.Put(entry("a", "db-2", "blue"))
	expect(t, &store, inventory.Query{}, "a/db-2 a/web b/db-1")
	expect(t, &store, inventory.Query{Limit: 1, Labels: "colour=red"}, "a/web")
	expect(t, &store, inventory.Query{Namespace: "a", Prefix: "db-"}, "a/db-2")
	expect(t, &store, inventory.Query{Namespace: "b", Name: "web"}, "")
	expect(t, &store, inventory.Query{Index: byColour, Key: "red"}, "a/web b/db-1")

	store.Put(entry("a", "web", "blue"))
	store.Put(entry("a", "db-3", "red"))
	store.Delete("b", "db-1")
	store.Delete("a", "db-2")
	expect(t, &store, inventory.Query{Namespace: "a", Prefix: "db-"}, "a/db-3")
	expect(t, &store, inventory.Query{Index: byColour, Key: "red"}, "a/db-3")
	expect(t, &store, inventory.Query{Index: byColour, Key: "blue"}, "a/web")

	byName := &inventory.Index{Name: "i", Version: "2", Keys: func(object document.Object) ([]string, error) { return []string{object.Name()}, nil }}
	expect(t, &store, inventory.Query{Index: byName, Key: "web"}, "a/web")
}
