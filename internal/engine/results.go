package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// results is OPA's cache of rule and function values. OPA's own builds a map for every segment
// of every reference; this is one flat map for each `with` frame.
type results struct{ frames []map[int]*cached }

type cached struct {
	ref   ast.Ref
	value *ast.Term // nil: undefined
	next  *cached
}

func newResults() *results { return &results{frames: []map[int]*cached{make(map[int]*cached, 32)}} }

func (r *results) Push() { r.frames = append(r.frames, map[int]*cached{}) }

func (r *results) Pop() { r.frames = r.frames[:len(r.frames)-1] }

func (r *results) Get(ref ast.Ref) (value *ast.Term, undefined bool) {
	for entry := r.frames[len(r.frames)-1][hashOf(ref)]; entry != nil; entry = entry.next {
		if slices.EqualFunc(entry.ref, ref, (*ast.Term).Equal) {
			return entry.value, entry.value == nil
		}
	}
	return nil, false
}

func (r *results) Put(ref ast.Ref, value *ast.Term) {
	frame, hash := r.frames[len(r.frames)-1], hashOf(ref)
	frame[hash] = &cached{slices.Clone(ref), value, frame[hash]}
}

func (r *results) Keys() []ast.Ref {
	var keys []ast.Ref
	for _, entry := range r.frames[len(r.frames)-1] {
		for ; entry != nil; entry = entry.next {
			if entry.value != nil {
				keys = append(keys, entry.ref)
			}
		}
	}
	return keys
}

func hashOf(ref ast.Ref) int {
	hash := 0
	for _, term := range ref {
		hash = hash*31 + term.Hash()
	}
	return hash
}
