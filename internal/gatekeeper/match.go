package gatekeeper

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manifest"
)

// match is a Constraint's spec.match. What it leaves out matches everything.
type match struct {
	Kinds              []kinds               `json:"kinds"`
	Scope              string                `json:"scope"`
	Namespaces         []glob                `json:"namespaces"`
	ExcludedNamespaces []glob                `json:"excludedNamespaces"`
	LabelSelector      *metav1.LabelSelector `json:"labelSelector"`
	NamespaceSelector  *metav1.LabelSelector `json:"namespaceSelector"`
	Name               glob                  `json:"name"`
	Source             string                `json:"source"`
}

type kinds struct {
	APIGroups []string `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
}

func wildcard(names []string) bool { return len(names) == 0 || slices.Contains(names, "*") }

func (k kinds) has(kind schema.GroupKind) bool {
	return (wildcard(k.APIGroups) || slices.Contains(k.APIGroups, kind.Group)) && (wildcard(k.Kinds) || slices.Contains(k.Kinds, kind.Kind))
}

// resources returns patterns for the engine that take in all that the match does.
func (m match) resources() []string {
	var patterns []string
	for _, entry := range m.Kinds {
		if wildcard(entry.APIGroups) || wildcard(entry.Kinds) {
			return []string{"*"}
		}
		for _, group := range entry.APIGroups {
			for _, kind := range entry.Kinds {
				patterns = append(patterns, schema.GroupKind{Group: group, Kind: kind}.String())
			}
		}
	}
	if len(patterns) == 0 {
		return []string{"*"}
	}
	return patterns
}

// glob is a name with an optional * at either end.
type glob string

func (g glob) parts() (anyStart bool, text string, anyEnd bool) {
	text, anyStart = strings.CutPrefix(string(g), "*")
	text, anyEnd = strings.CutSuffix(text, "*")
	return anyStart, text, anyEnd
}

func (g glob) matches(name string) bool {
	switch anyStart, text, anyEnd := g.parts(); {
	case anyStart && anyEnd:
		return strings.Contains(name, text)
	case anyStart:
		return strings.HasSuffix(name, text)
	case anyEnd:
		return strings.HasPrefix(name, text)
	default:
		return name == text
	}
}

// matchesNameOf also takes a generateName, if every name that comes of it would match.
func (g glob) matchesNameOf(object document.Object) bool {
	return g.matches(object.Name()) || strings.HasSuffix(string(g), "*") && g.matches(object.Text("metadata", "generateName"))
}

// matcher is a match that has been checked.
type matcher struct {
	match

	objectLabels, namespaceLabels labels.Selector
}

func (m match) compile(d manifest.Document) (matcher, error) {
	var problems []error
	fail := func(field, format string, args ...any) {
		problems = append(problems, d.Errorf(manifest.Field("spec", "match", field), "spec.match."+field+format, args...))
	}
	if !slices.Contains([]string{"", "*", "Cluster", "Namespaced"}, m.Scope) {
		fail("scope", " is %q, not one of *, Cluster, Namespaced", m.Scope)
	}
	if !slices.Contains([]string{"", "All", "Original"}, m.Source) {
		fail("source", " is %q, but can only be All or Original: workloads are not expanded", m.Source)
	}
	checkGlobs := func(field string, globs ...glob) {
		for _, g := range globs {
			if _, text, _ := g.parts(); strings.Contains(text, "*") {
				fail(field, " has %q, but a * can only stand at either end", g)
			}
		}
	}
	checkGlobs("name", m.Name)
	checkGlobs("namespaces", m.Namespaces...)
	checkGlobs("excludedNamespaces", m.ExcludedNamespaces...)
	selector := func(field string, given *metav1.LabelSelector) labels.Selector {
		if given == nil {
			return labels.Everything()
		}
		compiled, err := metav1.LabelSelectorAsSelector(given)
		if err != nil {
			fail(field, ": %w", err)
		}
		return compiled
	}
	compiled := matcher{m, selector("labelSelector", m.LabelSelector), selector("namespaceSelector", m.NamespaceSelector)}
	return compiled, errors.Join(problems...)
}

// applies reports whether the new object or the old one matches, so that an update cannot leave a Constraint's reach unjudged.
func (m matcher) applies(request engine.Request, namespace func() (document.Object, error)) (bool, error) {
	if len(m.Kinds) > 0 && !slices.ContainsFunc(m.Kinds, func(k kinds) bool { return k.has(request.Kind) }) {
		return false, nil
	}
	subject := request.Name()
	if m.Scope == "Cluster" && subject.Namespace != "" || m.Scope == "Namespaced" && subject.Namespace == "" {
		return false, nil
	}
	// A Namespace counts as lying in itself, and tests of the namespace pass all else that lies in none.
	place, isNamespace := subject.Namespace, request.Kind == schema.GroupKind{Kind: "Namespace"}
	if isNamespace {
		place = subject.Name
	}
	within := func(g glob) bool { return g.matches(place) }
	if place != "" && (len(m.Namespaces) > 0 && !slices.ContainsFunc(m.Namespaces, within) || slices.ContainsFunc(m.ExcludedNamespaces, within)) {
		return false, nil
	}
	for _, object := range []document.Object{request.Object, request.Old} {
		if !object.Exists() || m.Name != "" && !m.Name.matchesNameOf(object) || !m.objectLabels.Matches(labels.Set(object.Labels())) {
			continue
		}
		if place == "" || m.namespaceLabels.Empty() {
			return true, nil
		}
		if !isNamespace {
			var err error
			if object, err = namespace(); err != nil {
				return false, err
			}
		}
		if m.namespaceLabels.Matches(labels.Merge(object.Labels(), labels.Set{"kubernetes.io/metadata.name": place})) {
			return true, nil
		}
	}
	return false, nil
}
