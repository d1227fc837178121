package engine

import (
	"crypto/sha256"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// bind finds the rule's sets in the compiled program.
func (r *Rule) bind(p *program) error {
	r.program = p
	modules := p.packages[r.path.String()]
	for _, name := range entryNames(modules) {
		entry, path := newEntry(r.path, name), r.path.Append(ast.StringTerm(name))
		if !slices.ContainsFunc(p.compiler.GetRules(path), isNoSet) {
			entry.need = sync.OnceValue(func() *need { return p.needOf(path) })
		}
		if name == "patch" {
			r.patch = &entry
		} else {
			r.entries = append(r.entries, entry)
		}
	}
	if r.BuiltIn() {
		r.onlyWarns = onlyWarns(modules) // only its head was read before
	} else {
		if err := r.checkReferences(modules); err != nil {
			return err
		}
		r.Reads = withResourcesNamedIn(modules, r.Reads)
		r.private = slices.ContainsFunc(p.reachable(p.compiler.GetRulesWithPrefix(r.path)), func(used *ast.Rule) bool {
			return !used.Module.Package.Path.Equal(r.path) && readsParameters(used)
		})
	}
	if r.Index == "" || len(modules) == 0 { // or it was left out
		return nil
	}
	keys := p.compiler.GetRulesExact(r.path.Append(ast.StringTerm("index")))
	if len(keys) == 0 {
		return located(modules[0].Package.Location, "METADATA names an index, but the package has no index set")
	}
	version := sha256.New()
	if !r.BuiltIn() {
		for _, used := range p.reachable(keys) {
			version.Write([]byte(used.String()))
		}
	}
	r.index = &inventory.Index{Name: r.ID, Resource: r.Index, Version: string(version.Sum(nil)), Keys: p.keysOf(newEntry(r.path, "index"))}
	return nil
}

// withResourcesNamedIn adds to the declared reads those that the modules spell out.
func withResourcesNamedIn(modules []*ast.Module, reads []string) []string {
	for _, module := range modules {
		ast.WalkTerms(module, func(term *ast.Term) bool {
			query, err := queryOf(term, "resource")
			if err == nil && query.Resource != inventory.Everything && document.AsObject(term).Get("verb") == nil {
				reads = append(reads, query.Resource)
			}
			return false
		})
	}
	slices.Sort(reads)
	return slices.Compact(reads)
}

// reachable returns rules and all that they use, in the order of their source.
func (p *program) reachable(rules []*ast.Rule) []*ast.Rule {
	seen := map[*ast.Rule]bool{}
	for pending := slices.Clone(rules); len(pending) > 0; pending = pending[1:] {
		if !seen[pending[0]] {
			seen[pending[0]] = true
			for used := range p.compiler.Graph.Dependencies(pending[0]) {
				pending = append(pending, used.(*ast.Rule))
			}
		}
	}
	return slices.SortedFunc(maps.Keys(seen), func(a, b *ast.Rule) int { return a.Location.Compare(b.Location) })
}

// readsParameters reports whether a rule's value may depend on which rule asks for it.
func readsParameters(rule *ast.Rule) bool {
	found := false
	ast.WalkRefs(rule, func(ref ast.Ref) bool {
		if ref.HasPrefix(ast.InputRootRef) {
			found = found || len(ref) == 1 || !slices.Contains([]string{"review", "settings", "preview"}, document.Text(ref[1]))
		}
		return false
	})
	return found
}
