package engine

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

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

// Prepare starts on the part of loading that is the same for every use, and returns at once.
func Prepare() {
	go builtInModules() //nolint:errcheck // Loading meets the same error.
}

// Use is all that an engine will be asked to judge. With none, it judges anything, by users' rules alone.
type Use struct {
	Requests []Request
	// Written are objects to create or update.
	Written  []document.Object
	Previews bool
}

func (u Use) routes() map[route]bool {
	routes := map[route]bool{}
	for _, request := range u.Requests {
		routes[request.route()] = true
	}
	seen := map[schema.GroupVersionKind]bool{}
	for _, object := range u.Written {
		if kind := object.GroupVersionKind(); !seen[kind] {
			seen[kind] = true
			routes[NewRequest(object, document.Object{}).route()], routes[NewRequest(object, object).route()] = true, true
		}
	}
	if u.Previews {
		routes[route{preview: true}] = true
	}
	return routes
}

// mustServe refuses what the rules that were left out would let pass unjudged.
func (e *Engine) mustServe(route route) error {
	if len(e.routes) > 0 && !e.routes[route] {
		return errors.New("its rules were not loaded")
	}
	return nil
}

// modulesFor returns the rules that see any of the routes, and their library.
func (u *unit) modulesFor(routes map[route]bool) map[string]*ast.Module {
	kept := []ast.Ref{libraryPath}
	if routes[route{preview: true}] {
		kept = append(kept, libraryPath.Append(ast.StringTerm("preview")))
	}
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

// loadReferenced gives the compiler the built-in modules that were left out, but that a user's refer to.
func loadReferenced(resolved map[string]*ast.Module) (map[string]*ast.Module, error) {
	builtIn, err := builtInModules()
	absent := maps.Clone(builtIn)
	maps.DeleteFunc(absent, func(name string, _ *ast.Module) bool { return resolved[name] != nil })
	referenced := map[string]*ast.Module{}
	visit := func(ref ast.Ref) bool {
		if !ref[0].Equal(ast.DefaultRootDocument) {
			return false
		}
		for name, module := range absent {
			if path := module.Package.Path; ref.HasPrefix(path) || path.HasPrefix(ref.StringPrefix()) {
				referenced[name] = module
			}
		}
		return false
	}
	for _, module := range resolved {
		for _, rule := range module.Rules {
			ast.WalkRefs(rule, visit)
		}
	}
	return referenced, err
}
