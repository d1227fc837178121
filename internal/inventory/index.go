package inventory

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulwark/pulwark/internal/parallel"
)

// filing is an index over the entries. Keys are computed at the next lookup, not at each write,
// so a burst of changes to one object costs one evaluation.
type filing struct {
	index   *Index
	entries map[string][]*Entry
	keys    map[*Entry][]string
	pending map[*Entry]bool
}

func (s *Store) lookUp(index *Index, key string) ([]*Entry, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	filing := s.filing(index)
	if len(filing.pending) > 0 {
		if err := filing.catchUp(); err != nil {
			return nil, fmt.Errorf("the index of %s fails on a stored object: %w", index.Name, err)
		}
	}
	return slices.Clone(filing.entries[key]), nil
}

func (f *filing) catchUp() error {
	entries := slices.Collect(maps.Keys(f.pending))
	keys := make([][]string, len(entries))
	if err := parallel.Each(len(entries), func(i int) error {
		object, err := entries[i].Object()
		if err == nil {
			keys[i], err = f.index.Keys(object)
		}
		return err
	}); err != nil {
		return err
	}
	for i, entry := range entries {
		for _, key := range keys[i] {
			f.entries[key] = append(f.entries[key], entry)
		}
		f.keys[entry] = keys[i]
	}
	f.pending = map[*Entry]bool{}
	return nil
}

func (s *Store) filing(index *Index) *filing {
	if current := s.indexes[index.Name]; current != nil && current.index.Version == index.Version {
		current.index = index // lets go of the engine that the last one came from
		return current
	}
	fresh := &filing{index: index, entries: map[string][]*Entry{}, keys: map[*Entry][]string{}, pending: map[*Entry]bool{}}
	for _, namespace := range s.namespaces {
		for _, entry := range namespace {
			fresh.pending[entry] = true
		}
	}
	if s.indexes == nil {
		s.indexes = map[string]*filing{}
	}
	s.indexes[index.Name] = fresh
	return fresh
}
