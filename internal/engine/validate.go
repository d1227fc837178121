package engine

import (
	"context"
	"slices"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// Validate judges a request. The error says that it is not known which rules apply.
func (e *Engine) Validate(ctx context.Context, request Request, facts inventory.Facts) (Verdict, error) {
	s := e.newSession(ctx, request, facts)
	defer s.close()
	scopes, err := s.scopes()
	if err != nil {
		return Verdict{}, err
	}
	var findings []Finding
	for _, scope := range scopes {
		for _, step := range scope.validate {
			findings = append(findings, scope.judge(step)...)
		}
	}
	s.explain(scopes[0])
	if len(findings) == 0 {
		return Verdict{}, nil
	}
	findings = scopes[0].letCleanupFinish(findings)
	scopes[0].scrub(findings)
	sortFindings(findings)
	return s.except(findings), nil
}

// judge runs one rule, and tolerates what it found before.
func (s *scope) judge(step step) []Finding {
	var findings []Finding
	if applies, err := s.applies(step); err != nil {
		findings = []Finding{s.failure(step, err)}
	} else if applies {
		findings = s.findings(step)
		s.explanation.ran(step, len(findings))
	}
	if len(findings) > 0 && (step.constraint == nil || s.request.finalizing()) {
		s.tolerate(step, findings)
	}
	return findings
}

// applies asks a Constraint's match. Any other rule was picked by its route alone.
func (s *scope) applies(step step) (bool, error) {
	if step.constraint == nil {
		return true, nil
	}
	return step.constraint.Applies(s.request, func() (document.Object, error) { return s.namespace(s.request.target().namespace) })
}

// letCleanupFinish drops the findings on a delete that only completes one admitted before.
func (s *scope) letCleanupFinish(findings []Finding) []Finding {
	if s.request.Operation != Delete {
		return findings
	}
	if cleanup, err := s.ask(s.engine.library.cleanup); err != nil || cleanup == nil {
		return findings
	}
	return slices.DeleteFunc(findings, func(finding Finding) bool { return !finding.despiteCleanup })
}
