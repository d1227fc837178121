package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"

	"github.com/pulwark/pulwark/internal/document"
)

// checkReferences finds what a rule reads but never gets. Rego would take it for absent, and the rule would pass all.
func (r *Rule) checkReferences(modules []*ast.Module) error {
	var problems []error
	for _, module := range modules {
		if strings.HasSuffix(module.Package.Location.File, "_test.rego") {
			continue
		}
		ast.WalkTerms(module, func(term *ast.Term) bool {
			if ref, ok := term.Value.(ast.Ref); ok && len(ref) > 1 {
				if why := r.neverSupplies(ref); why != "" {
					problems = append(problems, located(cmp.Or(term.Location, module.Package.Location), "%s", why))
				}
			}
			return false
		})
	}
	return errors.Join(problems...)
}

func (r *Rule) neverSupplies(ref ast.Ref) string {
	switch ref[0].String() + "." + document.Text(ref[1]) {
	case "data.pulwark":
		if len(ref) > len(libraryPath) && ref.HasPrefix(libraryPath) && !r.program.defines(ref[:len(libraryPath)+1]) {
			return fmt.Sprint("there is no helper ", ref[:len(libraryPath)+1])
		}
	case "data.inventory":
		if !r.program.defines(ref[:2]) && !r.program.stores(storage.Path{"inventory"}) {
			return "only a ConstraintTemplate has data.inventory; use pulwark.get or pulwark.list"
		}
	case "input.preview":
		if !slices.ContainsFunc(r.Match, func(match Match) bool { return match.Preview }) {
			return "a rule has input.preview only if its METADATA says match: [{preview: true}]"
		}
	case "input.review":
		if !slices.ContainsFunc(r.Match, func(match Match) bool { return len(match.Resources) > 0 }) {
			return "a rule that matches only previews has input.preview, not input.review"
		}
	case "input.parameters":
		if len(ref) > 2 && len(r.Parameters) > 0 {
			name := document.Text(ref[2])
			if _, declared := r.Parameters[name]; !declared && name != "" {
				return fmt.Sprintf("METADATA declares no parameter %q%s", name, suggestion(name, slices.Sorted(maps.Keys(r.Parameters))))
			}
		}
	}
	return ""
}

func (p *program) defines(path ast.Ref) bool {
	return len(p.compiler.GetRulesDynamicWithOpts(path, ast.RulesOptions{})) > 0
}

func (p *program) stores(path storage.Path) bool {
	_, err := p.store.Read(context.Background(), p.transaction, path)
	return err == nil
}
