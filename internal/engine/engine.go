// Package engine turns a request and facts into a verdict. It knows nothing of HTTP or files:
// admission, check and audit all ask it the same way.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
)

// Source is a Policy, or the loose files given with --policy.
type Source struct {
	// Name is the Policy's name. It breaks ties of priority.
	Name        string
	Spec        v1alpha1.PolicySpec
	Constraints []Constraint
	// Data is what Rego finds under data.
	Data       document.Object
	Exceptions []v1alpha1.Exception
}

// Engine is one compiled set of rules and their settings. It never changes, so a request
// cannot see half of a reload.
type Engine struct {
	rules      map[string]*Rule
	ordered    []*Rule
	policies   []*policy // the winner first
	exceptions []v1alpha1.Exception
	program    *program
	library    library
	routes     map[route]bool // those that the built-in rules were compiled for; nil for all

	plansMutex sync.RWMutex
	plans      map[planKey]*plan
}

// Load compiles the built-in rules and the sources. Any mistake in a source is an error.
func Load(sources []Source) (*Engine, error) { return unlessFaulty(load(sources, nil)) }

// LoadFor is Load for an engine with only one use. It leaves out the other built-in rules,
// which a short check would spend most of its time compiling.
func LoadFor(sources []Source, use Use) (*Engine, error) {
	return unlessFaulty(load(sources, use.routes()))
}

func unlessFaulty(engine *Engine, problems []error, err error) (*Engine, error) {
	if err = errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	return engine, nil
}

// LoadDespiteProblems returns an engine even when sources have mistakes, and the mistakes of
// each source at its index. What is sound works; a rule that does not load fails wherever it
// would have run. Of two sources that clash, the later one has the problem.
func LoadDespiteProblems(sources []Source) (*Engine, []error, error) { return load(sources, nil) }

func load(sources []Source, routes map[route]bool) (*Engine, []error, error) {
	engine := &Engine{rules: map[string]*Rule{}, routes: routes, plans: map[planKey]*plan{}}
	problems := make([]error, len(sources))
	owners, err := engine.compile(sources, problems)
	if err != nil {
		return nil, problems, err
	}
	for i, source := range sources {
		engine.exceptions = append(engine.exceptions, source.Exceptions...)
		for _, constraint := range source.Constraints {
			rule, err := engine.addConstraint(source.Name, constraint)
			problems[i] = errors.Join(problems[i], err)
			owners[rule] = i
		}
	}
	for i, source := range sources {
		policy, err := engine.newPolicy(source)
		for rule, owner := range owners {
			policy.defines[rule] = owner == i
		}
		problems[i] = errors.Join(problems[i], err)
		engine.policies = append(engine.policies, policy)
	}
	slices.SortStableFunc(engine.policies, func(a, b *policy) int {
		return cmp.Or(cmp.Compare(b.spec.Priority, a.spec.Priority), cmp.Compare(a.name, b.name))
	})
	engine.ordered = slices.SortedFunc(maps.Values(engine.rules), func(a, b *Rule) int { return cmp.Compare(a.ID, b.ID) })
	return engine, problems, nil
}

func (e *Engine) add(rule *Rule) error {
	if other, taken := e.rules[rule.ID]; taken {
		return fmt.Errorf("the rule id %s is taken by %s", rule.ID, cmp.Or(other.Source, "a built-in rule"))
	}
	e.rules[rule.ID] = rule
	return nil
}

// Rules returns every rule, by id.
func (e *Engine) Rules() []*Rule { return e.ordered }

// Rule returns the rule with an id, or an error that suggests the nearest one.
func (e *Engine) Rule(id string) (*Rule, error) {
	if rule, ok := e.rules[id]; ok {
		return rule, nil
	}
	return nil, fmt.Errorf("unknown rule %q%s", id, suggestion(id, slices.Sorted(maps.Keys(e.rules))))
}

// Misspelt returns an error for an id that no rule has, but one nearly has.
func (e *Engine) Misspelt(id string) error {
	if _, err := e.Rule(id); suggestion(id, slices.Collect(maps.Keys(e.rules))) != "" {
		return err
	}
	return nil
}

// Exceptions returns those that came from files.
func (e *Engine) Exceptions() []v1alpha1.Exception { return e.exceptions }
