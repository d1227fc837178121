// Package policyfile reads what --policy names: Rego, data, Policies, Exceptions, OPA bundles,
// and Gatekeeper's templates and Constraints.
package policyfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/gatekeeper"
	"github.com/pulwark/pulwark/internal/limits"
	"github.com/pulwark/pulwark/internal/manifest"
)

// Set is what some paths hold.
type Set struct {
	// Sources has one entry for each Policy and, first, one for all that lies outside Policies.
	Sources []engine.Source
	// Tests is the text of each _test.rego file, by name.
	Tests map[string]string
}

// LooseName names the source of what lies outside Policies. No Policy can have this name.
const LooseName = "policy files"

// Load reads files and folders. A path that gives nothing is an error.
func Load(paths []string) (Set, error) {
	return LoadWithin(paths, v1alpha1.DefaultMaxExceptionDuration)
}

// LoadWithin is Load with another bound on how far away an Exception's expiry may be.
func LoadWithin(paths []string, maxExceptionDuration time.Duration) (Set, error) {
	l := newLoader(maxExceptionDuration)
	var problems []error
	for _, path := range paths {
		found, err := l.path(path, append([]string{".rego", ".tar.gz", ".tgz"}, manifest.Extensions...))
		if !found && err == nil {
			err = fmt.Errorf("%s holds no Rego, data, Policy, Exception, ConstraintTemplate or Constraint", path)
		}
		problems = append(problems, err)
	}
	return l.finish(errors.Join(problems...))
}

// LoadTexts is Load for the files of a ConfigMap that a server has loaded, under a bound on Exceptions of its own.
func LoadTexts(texts map[string]string) (Set, error) {
	l := newLoader(math.MaxInt64)
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		_, err := l.file(manifest.File{Path: name}, name, strings.NewReader(texts[name]))
		problems = append(problems, err)
	}
	return l.finish(errors.Join(problems...))
}

// LoadRego reads only the Rego, data and bundles among paths, of which there may be none.
func LoadRego(paths []string) (Set, error) {
	l := newLoader(0)
	l.onlyRego = true
	var problems []error
	for _, path := range paths {
		_, err := l.path(path, append([]string{".rego", ".tar.gz", ".tgz"}, dataFiles...))
		problems = append(problems, err)
	}
	return l.finish(errors.Join(problems...))
}

type loader struct {
	maxExceptionDuration time.Duration
	onlyRego             bool

	gave       map[string]bool   // by file: whether it held anything
	defined    map[string]string // the file of each Policy
	loose      engine.Source
	policies   []engine.Source
	gatekeeper []manifest.Document
	tests      map[string]string
}

func newLoader(maxExceptionDuration time.Duration) *loader {
	return &loader{
		maxExceptionDuration: maxExceptionDuration,
		gave:                 map[string]bool{},
		defined:              map[string]string{},
		loose:                engine.Source{Name: LooseName, Spec: v1alpha1.PolicySpec{Modules: map[string]string{}}},
		tests:                map[string]string{},
	}
}

func (l *loader) finish(err error) (Set, error) {
	if err == nil {
		l.loose.Constraints, err = gatekeeper.Translate(l.gatekeeper)
	}
	if err != nil {
		return Set{}, err
	}
	set := Set{Tests: l.tests}
	if len(l.loose.Spec.Modules)+len(l.loose.Constraints)+len(l.loose.Exceptions) > 0 || l.loose.Data.Exists() {
		set.Sources = append(set.Sources, l.loose)
	}
	set.Sources = append(set.Sources, l.policies...)
	return set, nil
}

// path reads a file or a folder, and reports whether it held anything.
func (l *loader) path(root string, extensions []string) (bool, error) {
	var (
		found    bool
		problems []error
	)
	for file, err := range manifest.Walk([]string{root}, extensions...) {
		name := filepath.Clean(file.Path)
		if _, read := l.gave[name]; !read && err == nil {
			l.gave[name], err = l.open(file, root)
		}
		found, problems = found || l.gave[name], append(problems, err)
	}
	return found, errors.Join(problems...)
}

func (l *loader) open(file manifest.File, root string) (bool, error) {
	source, err := file.Open()
	if err != nil {
		return false, err
	}
	defer source.Close()
	within, _ := filepath.Rel(root, file.Path) // Walk joined them
	if file.Named {
		within = filepath.Base(file.Path)
	}
	return l.file(file, filepath.ToSlash(within), source)
}

// file reads one file, whose path below the folder that was named is within.
func (l *loader) file(file manifest.File, within string, source io.Reader) (bool, error) {
	switch name := strings.ToLower(within); {
	case strings.HasSuffix(name, ".rego"):
		return true, l.rego(file.Name(), source)
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		return l.bundle(file.Name(), source)
	case isData(within):
		return true, l.data(file.Name(), within, source)
	case l.onlyRego:
		return false, nil
	default:
		return l.objects(file, source)
	}
}

func (l *loader) rego(name string, source io.Reader) error {
	data, err := io.ReadAll(limits.NewReader(manifest.Text(source), "the file", limits.FileBytes))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if strings.HasSuffix(name, "_test.rego") {
		l.tests[name] = text
	} else {
		l.loose.Spec.Modules[name] = text
	}
	return nil
}

// objects takes the kinds that configure rules, and passes over the rest, such as a suite's examples.
func (l *loader) objects(file manifest.File, source io.Reader) (bool, error) {
	documents, err := manifest.Read(file.Name(), source, manifest.Options{SkipOthers: !file.Named})
	found, problems := false, []error{err}
	for _, d := range documents {
		switch d.Object.GroupVersionKind() {
		case v1alpha1.GroupVersion.WithKind("Policy"):
			problems = append(problems, l.policy(d))
		case v1alpha1.GroupVersion.WithKind("Exception"):
			problems = append(problems, l.exception(d))
		default:
			if !gatekeeper.Owns(d) {
				continue
			}
			l.gatekeeper = append(l.gatekeeper, d)
		}
		found = true
	}
	return found, errors.Join(problems...)
}

func (l *loader) policy(d manifest.Document) error {
	source := engine.Source{Name: d.Object.Name()}
	if other, taken := l.defined[source.Name]; taken {
		return d.Errorf(manifest.Field("metadata", "name"), "Policy %q is already defined in %s", source.Name, other)
	}
	l.defined[source.Name] = d.File
	problems := []error{d.Decode(manifest.Field("spec"), &source.Spec)}
	// The engine would find these too, but could not say on which line.
	d.Object.Object("spec", "rules").Each(func(id string, _ *ast.Term) {
		if _, _, err := source.Spec.Rules[id].Read(); err != nil {
			problems = append(problems, d.Errorf(manifest.Field("spec", "rules", id), "spec.rules.%s: %w", engine.Printable(id), err))
		}
	})
	l.policies = append(l.policies, source)
	return errors.Join(problems...)
}

func (l *loader) exception(d manifest.Document) error {
	var exception v1alpha1.Exception
	if err := d.Decode(nil, &exception); err != nil {
		return err
	}
	if err := exception.Spec.Validate(time.Now(), l.maxExceptionDuration); err != nil {
		return d.Errorf(manifest.Field("spec"), "Exception %q: %w", exception.Name, err)
	}
	l.loose.Exceptions = append(l.loose.Exceptions, exception)
	return nil
}
