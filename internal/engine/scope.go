package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/pulwark/pulwark/internal/document"
)

// scope is one input under one plan. Its rules share what helpers have worked out.
type scope struct {
	*session
	*plan
	request Request
	input   [][2]*ast.Term // all but the parameters
	bare    *ast.Term      // the input of a rule that has none
	cache   topdown.VirtualCache
	earlier map[document.Object]*scope
}

func (s *session) newScope(p *plan, request Request) *scope {
	return &scope{session: s, plan: p, request: request, input: [][2]*ast.Term{
		member("review", request.Review.Term()), member("settings", p.settings),
	}}
}

func (s *scope) inputWith(parameters document.Object) *ast.Term {
	if parameters.Exists() && parameters.Term() != ast.InternedEmptyObject {
		return ast.ObjectTerm(append(slices.Clip(s.input), member("parameters", parameters.Term()))...)
	}
	if s.bare == nil {
		s.bare = ast.ObjectTerm(append(slices.Clip(s.input), member("parameters", ast.InternedEmptyObject))...)
	}
	return s.bare
}

// evaluate returns the value of an entry, or nil where it is undefined.
func (s *scope) evaluate(step step, entry entry) (*ast.Term, error) {
	if step.err != nil {
		return nil, step.err
	}
	input := s.inputWith(step.parameters)
	if entry.need != nil && s.explanation == nil && !entry.need().metBy(input.Value) {
		return ast.InternedEmptySet, nil
	}
	if s.cache == nil {
		s.cache = newResults()
	}
	cache := s.cache
	if step.private {
		cache = newResults()
	}
	query := topdown.NewQuery(entry.query).
		WithCompiler(step.program.compiler).WithStore(step.program.store).WithTransaction(step.program.transaction).
		WithInput(input).WithVirtualCache(cache).WithBuiltins(builtins()).
		WithMetrics(metrics.NoOp()).WithCancel(&s.guard).WithStrictBuiltinErrors(step.constraint == nil)
	if s.explanation != nil {
		query.WithPrintHook(s.explanation).WithIndexing(false) // so that every print is reached
	}

	var value *ast.Term
	s.guard.nextRule()
	err := query.Iter(s.session, func(bindings topdown.QueryResult) error {
		value = bindings[result.Value.(ast.Var)]
		return nil
	})
	if err != nil {
		s.cache = nil // OPA goes on after a builtin fails, and caches what it gets without it
		return nil, s.describe(err)
	}
	return value, nil
}

func (s *scope) describe(err error) error {
	if reason := s.guard.reason(); reason != nil {
		return reason
	}
	if unknown, ok := errors.AsType[unknownFact](err); ok {
		return unknown
	}
	var failure *topdown.Error
	if errors.As(err, &failure) && failure.Location != nil {
		return located(failure.Location, "%s", failure.Message)
	}
	return err
}

// findings runs one rule. When it fails, the failure is its one finding.
func (s *scope) findings(step step) []Finding {
	if step.err != nil {
		return []Finding{s.failure(step, step.err)}
	}
	var findings []Finding
	for _, entry := range step.entries {
		value, err := s.evaluate(step, entry)
		if err == nil {
			err = mustBeSet(entry, value)
		}
		if err != nil {
			return []Finding{s.failure(step, err)}
		}
		for _, term := range document.Elements(value) {
			finding, err := readFinding(term, s.request.Subject().Term())
			if err != nil {
				return []Finding{s.failure(step, err)}
			}
			if finding.Rule, finding.Action = step.ID, step.action(); finding.Action == Deny && strings.HasPrefix(entry.name, "warn") {
				finding.Action = Warn
			}
			if finding.Subject.URN == "" {
				finding.Subject = s.request.Name()
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

func mustBeSet(entry entry, value *ast.Term) error {
	if value == nil {
		return nil
	}
	switch value.Value.(type) {
	case ast.Set, *ast.Array:
		return nil
	}
	return fmt.Errorf("%s is a %s, not a set: write `%[1]s contains ... if`", entry.name, ast.ValueName(value.Value))
}

func (s *scope) failure(step step, err error) Finding {
	action := step.action()
	if action == Deny && step.onlyWarns {
		action = Warn
	}
	return Finding{Rule: step.ID, Action: action, Subject: s.request.Name(), Message: "could not be evaluated: " + err.Error(), Failed: true}
}
