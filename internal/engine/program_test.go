package engine

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestTheStagesThatAreSkippedWouldChangeNoBuiltInRule(t *testing.T) {
	modules := builtInModules(func(ast.Ref) bool { return true })
	checked, failures := newProgram(modules, nil, true)
	unchecked, more := newProgram(modules, nil, false)
	if failures = append(failures, more...); len(failures) > 0 {
		t.Fatal(failures)
	}
	for name, module := range checked.compiler.Modules {
		for i, want := range module.Rules {
			if got := unchecked.compiler.Modules[name].Rules[i]; got.String() != want.String() {
				t.Errorf("%s compiles to\n%s\nbut with every stage to\n%s", want.Location, got, want)
			}
		}
	}
}
