package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestTheStagesThatAreSkippedWouldChangeNoBuiltInRule(t *testing.T) {
	modules := builtInModules(func(ast.Ref) bool { return true })
	checked, unchecked := compileChecked(modules), compileBuiltIn(modules)
	if checked.Failed() || unchecked.Failed() {
		t.Fatal(checked.Errors, unchecked.Errors)
	}
	for name, module := range checked.Modules {
		for i, want := range module.Rules {
			if got := unchecked.Modules[name].Rules[i]; renumbered(got) != renumbered(want) {
				t.Errorf("%s compiles to\n%s\nbut with every stage to\n%s", want.Location, got, want)
			}
		}
	}
}

// renumbered names a rule's variables by the order in which its bodies come to them.
func renumbered(rule *ast.Rule) string {
	var order []ast.Var
	for branch := rule; branch != nil; branch = branch.Else {
		for _, part := range []any{branch.Head.Args, branch.Body, branch.Head} {
			ast.WalkVars(part, func(name ast.Var) bool { order = append(order, name); return false })
		}
	}
	renamed, _ := ast.TransformVars(rule.Copy(), func(name ast.Var) (ast.Value, error) {
		if name.IsGenerated() {
			name = ast.Var(fmt.Sprint("v", slices.Index(order, name)))
		}
		return name, nil
	})
	return fmt.Sprint(renamed)
}
