package engine

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

// unit is the Rego of one source.
type unit struct {
	source  Source
	modules map[string]*ast.Module
	rules   []*Rule
}

var (
	packageLine = regexp.MustCompile(`(?m)^\s*package\s+([\w.]+)`)
	warnLine    = regexp.MustCompile(`(?m)^\s*warn`)
	denyLine    = regexp.MustCompile(`(?m)^\s*(deny|violation|patch)`)
)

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
	body := "\ndeny := set()\n"
	if warnLine.MatchString(text) && !denyLine.MatchString(text) {
		body = "\nwarn := set()\n"
	}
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
			rule.onlyWarns = onlyWarns(modules)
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

func onlyWarns(modules []*ast.Module) bool {
	return !slices.ContainsFunc(entryNames(modules), func(name string) bool { return !strings.HasPrefix(name, "warn") })
}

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
