package engine

import (
	"errors"
	"fmt"
	"maps"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

func parse(name, text string) (*ast.Module, error) {
	module, err := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities()})
	return module, readable(err)
}

// compile builds one program from the built-in modules and those of every source that is sound,
// and adds their rules. It returns the index of the source of each user's rule.
func (e *Engine) compile(sources []Source, problems []error) (map[*Rule]int, error) {
	builtIn, err := e.addBuiltIn()
	if err != nil {
		return nil, err
	}
	units, owners := make([]unit, len(sources)), map[*Rule]int{}
	packages := map[string]string{}
	for i, source := range sources {
		units[i].source = source
		problems[i] = errors.Join(units[i].parse(packages), units[i].findRules())
		for _, rule := range units[i].rules {
			problems[i] = errors.Join(problems[i], e.add(rule))
			owners[rule] = i
		}
	}

	// Leaving out a source can break another that uses its library, so go on until none fails.
	for e.program == nil {
		modules, origins := maps.Clone(builtIn), map[*ast.Module]int{}
		data := []document.Object{}
		for i, unit := range units {
			if problems[i] == nil {
				data = append(data, unit.source.Data)
				for name, module := range unit.modules {
					modules[fmt.Sprintf("%d/%s", i, name)], origins[module] = module, i
				}
			}
		}
		compile := compileChecked
		if len(origins) == 0 {
			compile = compileBuiltIn
		}
		var failures ast.Errors
		if e.program, failures = newProgram(compile(modules), data); !blame(failures, origins, problems) && e.program == nil {
			return nil, readable(failures)
		}
	}

	e.library = newLibrary(e.program)
	for _, rule := range e.rules {
		if i, user := owners[rule]; user && problems[i] != nil {
			rule.broken = fmt.Errorf("Policy %s does not load; see its status", rule.Source) //nolint:staticcheck // Policy is a kind.
		} else if err := rule.bind(e.program); err != nil {
			if !user {
				return nil, err
			}
			rule.broken, problems[i] = err, err
		}
	}
	return owners, nil
}

// blame gives each compiler error to the source whose module it is in, and reports whether any had one.
func blame(failures ast.Errors, origins map[*ast.Module]int, problems []error) bool {
	blamed := false
	for _, failure := range failures {
		for module, i := range origins {
			if failure.Location != nil && failure.Location.File == module.Package.Location.File {
				problems[i], blamed = errors.Join(problems[i], readable(ast.Errors{failure})), true
			}
		}
	}
	return blamed
}
