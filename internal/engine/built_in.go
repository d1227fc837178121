package engine

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/parallel"
	"github.com/pulwark/pulwark/policies"
)

// builtInFile is an embedded module. Its head, up to the package line, tells whether the rest is needed.
// The compiler works on copies, so every engine shares these.
type builtInFile struct {
	name  string
	head  *ast.Module
	whole func() *ast.Module
}

var builtInFiles = sync.OnceValue(func() []builtInFile {
	texts := policies.Modules()
	names, files := slices.Collect(maps.Keys(texts)), make([]builtInFile, len(texts))
	_ = parallel.Each(len(names), func(i int) error {
		name, text := names[i], texts[names[i]]
		head := mustParse(name, text[:packageLine.FindStringIndex(text)[1]])
		files[i] = builtInFile{name, head, sync.OnceValue(func() *ast.Module { return mustParse(name, text) })}
		return nil
	})
	return files
})

// mustParse is for the embedded files, which every test of the engine reads.
func mustParse(name, text string) *ast.Module {
	module, err := parse(name, text)
	if err != nil {
		panic(err)
	}
	return module
}

// builtInModules parses the files of the packages that are wanted.
func builtInModules(wanted func(path ast.Ref) bool) map[string]*ast.Module {
	files := slices.DeleteFunc(slices.Clone(builtInFiles()), func(file builtInFile) bool { return !wanted(file.head.Package.Path) })
	_ = parallel.Each(len(files), func(i int) error { files[i].whole(); return nil })
	modules := map[string]*ast.Module{}
	for _, file := range files {
		modules[file.name] = file.whole()
	}
	return modules
}

// addBuiltIn adds every built-in rule. It returns the modules of those that see the engine's routes, and their library.
func (e *Engine) addBuiltIn() (map[string]*ast.Module, error) {
	wanted := []ast.Ref{libraryPath}
	if e.routes[route{preview: true}] {
		wanted = append(wanted, libraryPath.Append(ast.StringTerm("preview")))
	}
	for _, file := range builtInFiles() {
		if !strings.HasPrefix(file.name, "rules/") {
			continue
		}
		rule, err := newRule(file.head.Package.Path, []*ast.Module{file.head})
		if err != nil {
			return nil, err
		}
		rule.Family, e.rules[rule.ID] = document.Text(rule.path[len(rule.path)-2]), rule
		for route := range e.routes {
			if rule.sees(route, false) || rule.sees(route, true) {
				wanted = append(wanted, rule.path)
			}
		}
	}
	return builtInModules(func(path ast.Ref) bool {
		return e.routes == nil || slices.ContainsFunc(wanted, func(other ast.Ref) bool { return other.Equal(path) })
	}), nil
}

// loadReferenced gives the compiler the built-in modules that were left out, but that a user's refer to.
func loadReferenced(resolved map[string]*ast.Module) (map[string]*ast.Module, error) {
	var refs []ast.Ref
	for _, module := range resolved {
		for _, rule := range module.Rules {
			ast.WalkRefs(rule, func(ref ast.Ref) bool {
				if ref[0].Equal(ast.DefaultRootDocument) {
					refs = append(refs, ref.StringPrefix())
				}
				return false
			})
		}
	}
	referenced := builtInModules(func(path ast.Ref) bool {
		return slices.ContainsFunc(refs, func(ref ast.Ref) bool { return ref.HasPrefix(path) || path.HasPrefix(ref) })
	})
	maps.DeleteFunc(referenced, func(name string, _ *ast.Module) bool { return resolved[name] != nil })
	return referenced, nil
}
