package engine

import (
	"context"
	"iter"
	"slices"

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

	answers   map[string]answer
	previewed iter.Seq[document.Object]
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
	if err := s.engine.mustServe(route); err != nil {
		return nil, err
	}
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
