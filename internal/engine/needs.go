package engine

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// need is something that the input must have for a set to have any member. Most rules look for
// a field that most objects lack, and finding that out here costs a fraction of asking OPA. It is
// OPA's rule index, carried through helpers and past wildcards.
//
// A need may be met though the set is empty, but never the reverse. The nil need is always met.
type need struct {
	// Either a path that must lead to a value, the wanted one if that is set...
	path   ast.Ref
	wanted *ast.Term
	// ...or parts, of which all or any must be met.
	parts []*need
	kind  needKind
	hash  uint64 // the same for equal needs
}

type needKind uint8

const (
	needPath needKind = iota
	needAll
	needAny
)

var needSeed = maphash.MakeSeed()

func leadsTo(path ast.Ref, wanted *ast.Term) *need {
	var text strings.Builder
	for _, step := range path {
		if _, variable := step.Value.(ast.Var); !variable {
			text.WriteString(step.String())
		}
		text.WriteByte('.')
	}
	if wanted != nil {
		text.WriteString("=" + wanted.String())
	}
	return &need{path: path, wanted: wanted, hash: maphash.String(needSeed, text.String())}
}

func allOf(needs []*need) *need {
	if needs = slices.DeleteFunc(needs, func(n *need) bool { return n == nil }); len(needs) == 0 {
		return nil
	}
	slices.Reverse(needs) // the last is the most particular, and so the likeliest to fail
	return join(needAll, needs)
}

func anyOf(needs []*need) *need {
	if slices.Contains(needs, nil) {
		return nil
	}
	return join(needAny, needs)
}

// join leaves out repeats: each use of a helper brings all its needs again.
func join(kind needKind, needs []*need) *need {
	joined := &need{kind: kind, hash: uint64(kind)}
	for _, n := range needs {
		parts := []*need{n}
		if n.kind == kind {
			parts = n.parts
		}
		for _, part := range parts {
			if !slices.ContainsFunc(joined.parts, func(other *need) bool { return other.hash == part.hash }) {
				joined.parts, joined.hash = append(joined.parts, part), maphash.Comparable(needSeed, [2]uint64{joined.hash, part.hash})
			}
		}
	}
	if len(joined.parts) == 1 {
		return joined.parts[0]
	}
	return joined
}

func (n *need) metBy(input ast.Value) bool {
	if n == nil || n.kind == needPath {
		return n == nil || has(input, n.path, n.wanted)
	}
	for _, part := range n.parts {
		if met := part.metBy(input); met == (n.kind == needAny) {
			return met
		}
	}
	return n.kind == needAll
}

// has reports whether a path leads to a value, or to the wanted one. A step is a key, a list of keys,
// or anything else, which stands for every member.
func has(value ast.Value, path ast.Ref, wanted *ast.Term) bool {
	if len(path) == 0 {
		return wanted == nil || ast.ValueEqual(value, wanted.Value)
	}
	further := func(member *ast.Term) bool { return member != nil && has(member.Value, path[1:], wanted) }
	switch value := value.(type) {
	case ast.Object:
		switch step := path[0].Value.(type) {
		case ast.String:
			return further(value.Get(path[0]))
		case *ast.Array:
			return step.Until(func(key *ast.Term) bool { return further(value.Get(key)) })
		}
		return slices.ContainsFunc(value.Keys(), func(key *ast.Term) bool { return further(value.Get(key)) })
	case *ast.Array:
		return value.Until(further)
	case ast.Set:
		return slices.ContainsFunc(value.Slice(), further)
	}
	return false
}

// needIndex narrows what OPA's index finds of a set's definitions to those whose needs are met.
type needIndex struct {
	ast.RuleIndex

	needs func() map[*ast.Rule]*need
}

// indexByNeeds puts a needIndex on every set, unless some rule swaps a helper for another value.
func (p *program) indexByNeeds() {
	swapped := false
	for _, module := range p.compiler.Modules {
		ast.WalkWiths(module, func(with *ast.With) bool {
			target, _ := with.Target.Value.(ast.Ref)
			swapped = swapped || !target.HasPrefix(ast.InputRootRef)
			return true
		})
	}
	p.compiler.RuleTree.DepthFirst(func(node *ast.TreeNode) bool {
		if !swapped && node.Index != nil && len(node.Values) > 1 && !slices.ContainsFunc(node.Values, isNoSet) {
			node.Index = needIndex{node.Index, sync.OnceValue(func() map[*ast.Rule]*need {
				needs := map[*ast.Rule]*need{}
				for _, rule := range node.Values {
					_, needs[rule] = p.newReading().body(rule.Body)
				}
				return needs
			})}
		}
		return false
	})
}

func isNoSet(rule *ast.Rule) bool { return rule.Head.RuleKind() != ast.MultiValue }

// Lookup implements ast.RuleIndex.
func (i needIndex) Lookup(resolver ast.ValueResolver) (*ast.IndexResult, error) {
	found, err := i.RuleIndex.Lookup(resolver)
	if err != nil {
		return nil, err
	}
	input, err := resolver.Resolve(ast.InputRootRef)
	needs := i.needs()
	found.Rules = slices.DeleteFunc(found.Rules, func(rule *ast.Rule) bool { return !needs[rule].metBy(input) })
	return found, err
}
