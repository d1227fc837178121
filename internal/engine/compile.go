package engine

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/policies"
)

// builtInModules parses the embedded Rego. The compiler works on copies, so every engine shares these.
var builtInModules = sync.OnceValues(func() (map[string]*ast.Module, error) {
	modules := map[string]*ast.Module{}
	var (
		mutex sync.Mutex
		group errgroup.Group
	)
	for name, text := range policies.Modules() {
		group.Go(func() error {
			module, err := parse(name, text)
			mutex.Lock()
			defer mutex.Unlock()
			modules[name] = module
			return err
		})
	}
	return modules, group.Wait()
})

func parse(name, text string) (*ast.Module, error) {
	module, err := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities()})
	return module, readable(err)
}

// unit is the Rego of one source.
type unit struct {
	source  Source
	modules map[string]*ast.Module
	rules   []*Rule
}

// compile builds one program from the built-in modules and those of every source that is sound,
// and adds their rules. It returns the index of the source of each user's rule.
func (e *Engine) compile(sources []Source, routes map[route]bool, problems []error) (map[*Rule]int, error) {
	builtIn, err := builtInModules()
	if err != nil {
		return nil, err
	}
	own := unit{modules: builtIn}
	if err := own.findRules(); err != nil {
		return nil, err
	}
	for _, rule := range own.rules {
		rule.Family = document.Text(rule.path[len(rule.path)-2])
		e.rules[rule.ID] = rule
	}
	if routes != nil {
		builtIn = own.modulesFor(routes)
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
		var failures ast.Errors
		if e.program, failures = newProgram(modules, data, len(origins) > 0); !blame(failures, origins, problems) && e.program == nil {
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

// modulesFor returns the library's main package, and the rules that see any of the routes.
func (u *unit) modulesFor(routes map[route]bool) map[string]*ast.Module {
	kept := []ast.Ref{libraryPath}
	for _, rule := range u.rules {
		for route := range routes {
			if rule.sees(route, false) || rule.sees(route, true) {
				kept = append(kept, rule.path)
			}
		}
	}
	modules := maps.Clone(u.modules)
	maps.DeleteFunc(modules, func(_ string, module *ast.Module) bool {
		return !slices.ContainsFunc(kept, func(path ast.Ref) bool { return path.Equal(module.Package.Path) })
	})
	return modules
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

var packageLine = regexp.MustCompile(`(?m)^\s*package\s+([\w.]+)`)

// parse reads the source's modules. packages says which source defines each package so far.
func (u *unit) parse(packages map[string]string) error {
	u.modules = map[string]*ast.Module{}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(u.source.Spec.Modules)) {
		text := u.source.Spec.Modules[name]
		module, err := parse(u.fileName(name), text)
		if err != nil {
			problems = append(problems, err)
			if module = standIn(name, text); module == nil {
				continue
			}
		}
		path := module.Package.Path.String()
		if module.Package.Path[1].Equal(ast.StringTerm("pulwark")) {
			problems = append(problems, located(module.Package.Location, "packages under pulwark are reserved"))
		} else if other, taken := packages[path]; taken && other != u.source.Name {
			problems = append(problems, located(module.Package.Location, "%s is already defined by %s", module.Package, other))
		} else {
			packages[path], u.modules[name] = u.source.Name, module
		}
	}
	return errors.Join(problems...)
}

// fileName tells apart the modules of two Policies. A path on disk needs no help.
func (u *unit) fileName(name string) string {
	if !strings.ContainsAny(u.source.Name, " /") && u.source.Name != "" {
		return u.source.Name + "/" + name
	}
	return name
}

// standIn keeps the id, match and mode of a module that does not parse, as far as they can be read.
func standIn(name, text string) *ast.Module {
	const body = "\ndeny := set()\n"
	if at := packageLine.FindStringIndex(text); at != nil {
		for _, head := range []string{text[:at[1]], text[at[0]:at[1]]} {
			if module, err := parse(name, head+body); err == nil {
				return module
			}
		}
	}
	module, _ := parse(name, fmt.Sprintf("package unreadable[%q]", strings.TrimSuffix(name, ".rego"))+body)
	return module
}

// findRules tells rules from libraries.
func (u *unit) findRules() error {
	packages := map[string][]*ast.Module{}
	for _, name := range slices.Sorted(maps.Keys(u.modules)) {
		path := u.modules[name].Package.Path.String()
		packages[path] = append(packages[path], u.modules[name])
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		modules := packages[name]
		header := modules[0].Package
		switch {
		case slices.ContainsFunc(header.Path, isLibrary) || strings.HasSuffix(name, "_test"):
		case len(entryNames(modules)) == 0:
			if !u.imports(header.Path) && !slices.Contains(strings.Split(filepath.ToSlash(header.Location.File), "/"), "lib") {
				problems = append(problems, located(header.Location,
					"%s has no deny, violation, warn or patch; a library needs lib in its name, as in acme.lib.names", header))
			}
		default:
			rule, err := newRule(header.Path, modules)
			rule.Source = u.source.Name
			u.rules, problems = append(u.rules, rule), append(problems, err)
		}
	}
	return errors.Join(problems...)
}

// imports reports whether a module that is no test uses the package, which makes it a library too.
func (u *unit) imports(path ast.Ref) bool {
	used := false
	for name, module := range u.modules {
		if !module.Package.Path.Equal(path) && !strings.HasSuffix(name, "_test.rego") {
			ast.WalkRefs(module, func(ref ast.Ref) bool {
				used = used || ref.HasPrefix(path)
				return used
			})
		}
	}
	return used
}

func isLibrary(segment *ast.Term) bool {
	return slices.Contains([]string{"lib", "libs", "library"}, document.Text(segment))
}

// As in conftest, deny_anything counts as deny.
var entryName = regexp.MustCompile(`^((deny|violation|warn)(_\w+)?|patch)$`)

func entryNames(modules []*ast.Module) []string {
	var names []string
	for _, module := range modules {
		for _, rule := range module.Rules {
			name := rule.Head.Ref()[0].String()
			helper := strings.Contains(name, "_") && rule.Head.RuleKind() != ast.MultiValue
			if entryName.MatchString(name) && !helper && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
