package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/limits"
)

// session is the judging of one request. It asks for each fact once.
type session struct {
	context.Context //nolint:containedctx // The session is the context that OPA hands to builtins.
	engine          *Engine
	facts           inventory.Facts
	request         Request
	guard           guard
	explanation     *Explanation

	answers map[string]answer
	// live says that Exceptions must be read live, because facts were.
	live bool
}

type sessionKey struct{}

func (s *session) Value(key any) any {
	if key == (sessionKey{}) {
		return s
	}
	return s.Context.Value(key)
}

func (e *Engine) newSession(ctx context.Context, request Request, facts inventory.Facts) *session {
	s := &session{Context: ctx, engine: e, facts: facts, request: request, live: request.Operation == Delete}
	s.explanation, _ = ctx.Value(explanationKey{}).(*Explanation)
	s.guard.start(ctx, limits.RuleTime, limits.RuleMemory)
	return s
}

func (s *session) close() { s.guard.stop() }

// scopes returns the rules for the request: those that its namespace sets and, if a run
// sent it, those that the run's namespace sets.
func (s *session) scopes() ([]*scope, error) {
	target, route := s.request.target(), s.request.route()
	runNamespace, _ := s.request.Run()
	var (
		policies string
		err      error
	)
	if target.kind == namespaceKind {
		// A request must not pick its own rules, so the labels that count are the stored ones.
		policies = s.engine.governing(s.request.storedOrNew(), target.name)
	} else if policies, err = s.governing(target.namespace); err != nil {
		return nil, err
	}
	scopes := []*scope{s.newScope(s.engine.planFor(planKey{route: route, policies: policies, forRun: runNamespace != ""}), s.request)}
	if runNamespace != "" {
		if policies, err = s.governing(runNamespace); err != nil {
			return nil, err
		}
		scopes = append(scopes, s.newScope(s.engine.planFor(planKey{route: route, policies: policies, byRun: true}), s.request))
	}
	return scopes, nil
}

func (r Request) storedOrNew() document.Object {
	if r.Old.Exists() {
		return r.Old
	}
	return r.Object
}

func (s *session) governing(name string) (string, error) {
	var (
		namespace document.Object
		err       error
	)
	if slices.ContainsFunc(s.engine.policies, func(p *policy) bool { return p.selector != nil }) {
		namespace, err = s.namespace(name)
	}
	return s.engine.governing(namespace, name), err
}

func (s *session) namespace(name string) (document.Object, error) {
	if name == "" {
		return document.Object{}, nil
	}
	found, err := s.find(inventory.Query{Resource: "namespaces", Name: name})
	if err != nil || len(found) == 0 {
		return document.Object{}, err
	}
	return found[0], nil
}

// governing marks the Policies that apply in a namespace; with no name, to cluster-scoped objects.
func (e *Engine) governing(namespace document.Object, name string) string {
	marks := make([]byte, len(e.policies))
	var set labels.Set
	for i, policy := range e.policies {
		if policy.selector != nil && set == nil {
			set = labels.Merge(namespace.Labels(), labels.Set{"kubernetes.io/metadata.name": name})
		}
		if policy.selector == nil || name != "" && policy.selector.Matches(set) {
			marks[i] = 1
		}
	}
	return string(marks)
}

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
	if entry.need != nil && s.explanation == nil && !entry.need().metBy(input) {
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
		query.WithPrintHook(s.explanation)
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
	var unknown unknownFact
	if errors.As(err, &unknown) {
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
	denies := func(e entry) bool { return !strings.HasPrefix(e.name, "warn") }
	if action == Deny && step.broken == nil && step.patch == nil && !slices.ContainsFunc(step.entries, denies) {
		action = Warn
	}
	return Finding{Rule: step.ID, Action: action, Subject: s.request.Name(), Message: "could not be evaluated: " + err.Error(), Failed: true}
}
