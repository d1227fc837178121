package inventory

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulwark/pulwark/internal/document"
)

// Store holds the objects of one resource as compact JSON, a tenth of their decoded size.
// The zero value is empty and ready for concurrent use.
type Store struct {
	mutex      sync.RWMutex
	namespaces map[string]map[string]*Entry
	indexes    map[string]*filing
	// sorted holds each namespace's entries by name, from a search by prefix until the next write.
	sorted map[string][]*Entry
}

// Entry is an object as a Store keeps it.
type Entry struct {
	Namespace, Name string
	Labels          map[string]string
	json            []byte
	object          document.Object // in place of json, where the object is in memory anyway
}

// NewEntry packs an object. The entry shares no memory with it.
func NewEntry(object document.Object) *Entry {
	return &Entry{
		Namespace: strings.Clone(object.Namespace()),
		Name:      strings.Clone(object.Name()),
		Labels:    object.Labels(),
		json:      bytes.Clone(document.Encode(object.Term())),
	}
}

// Object unpacks the entry.
func (e *Entry) Object() (document.Object, error) {
	if e.object.Exists() {
		return e.object, nil
	}
	return document.DecodeObject(e.json)
}

// Put adds an entry, or replaces the one of its name.
func (s *Store) Put(entry *Entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.remove(entry.Namespace, entry.Name)
	if s.namespaces == nil {
		s.namespaces = map[string]map[string]*Entry{}
	}
	if s.namespaces[entry.Namespace] == nil {
		s.namespaces[entry.Namespace] = map[string]*Entry{}
	}
	s.namespaces[entry.Namespace][entry.Name] = entry
	for _, filing := range s.indexes {
		filing.pending[entry] = true
	}
}

// Delete removes an object, if it is there.
func (s *Store) Delete(namespace, name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.remove(namespace, name)
}

func (s *Store) remove(namespace, name string) {
	delete(s.sorted, namespace)
	entry := s.namespaces[namespace][name]
	if entry == nil {
		return
	}
	if delete(s.namespaces[namespace], name); len(s.namespaces[namespace]) == 0 {
		delete(s.namespaces, namespace)
	}
	for _, filing := range s.indexes {
		for _, key := range filing.keys[entry] {
			filing.entries[key] = slices.DeleteFunc(filing.entries[key], func(other *Entry) bool { return other == entry })
			if len(filing.entries[key]) == 0 {
				delete(filing.entries, key)
			}
		}
		delete(filing.keys, entry)
		delete(filing.pending, entry)
	}
}

// Find returns the objects that a query selects, by namespace and name. It ignores the resource.
func (s *Store) Find(query Query) ([]document.Object, error) {
	entries, err := s.Entries(query)
	if err != nil {
		return nil, err
	}
	objects := make([]document.Object, len(entries))
	for i, entry := range entries {
		if objects[i], err = entry.Object(); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Entries is Find without the unpacking.
func (s *Store) Entries(query Query) ([]*Entry, error) {
	entries, err := s.candidates(query)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	wanted, err := query.Filter()
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry *Entry) bool {
		return !wanted(entry.Name, entry.Labels) || query.Namespace != "" && entry.Namespace != query.Namespace
	})
	slices.SortFunc(entries, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	if query.Limit > 0 {
		entries = entries[:min(query.Limit, len(entries))]
	}
	return entries, nil
}

func (s *Store) candidates(query Query) ([]*Entry, error) {
	if query.Index != nil {
		return s.lookUp(query.Index, query.Key)
	}
	if query.Prefix != "" && query.Name == "" && query.Namespace != "" {
		return s.startingWith(query.Namespace, query.Prefix), nil
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	var entries []*Entry
	switch {
	case query.Name != "":
		if entry := s.namespaces[query.Namespace][query.Name]; entry != nil {
			entries = append(entries, entry)
		}
	case query.Namespace != "":
		entries = slices.Collect(maps.Values(s.namespaces[query.Namespace]))
	default:
		for _, namespace := range s.namespaces {
			entries = slices.AppendSeq(entries, maps.Values(namespace))
		}
	}
	return entries, nil
}

func (s *Store) startingWith(namespace, prefix string) []*Entry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entries, ok := s.sorted[namespace]
	if !ok && s.namespaces[namespace] != nil {
		entries = slices.SortedFunc(maps.Values(s.namespaces[namespace]), func(a, b *Entry) int { return cmp.Compare(a.Name, b.Name) })
		if s.sorted == nil {
			s.sorted = map[string][]*Entry{}
		}
		s.sorted[namespace] = entries
	}
	first, _ := slices.BinarySearchFunc(entries, prefix, func(entry *Entry, name string) int { return cmp.Compare(entry.Name, name) })
	end := first
	for end < len(entries) && strings.HasPrefix(entries[end].Name, prefix) {
		end++
	}
	return slices.Clone(entries[first:end])
}
