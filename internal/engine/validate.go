package engine

import (
	"context"
	"math"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/limits"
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
	if step.constraint != nil {
		applies, err := step.constraint.Applies(s.request, func() (document.Object, error) { return s.namespace(s.request.target().namespace) })
		if err != nil {
			return []Finding{s.failure(step, err)}
		} else if !applies {
			return nil
		}
	}
	findings := s.findings(step)
	s.explanation.ran(step, len(findings))
	if len(findings) > 0 && (step.constraint == nil || s.request.finalizing()) {
		s.tolerate(step, findings)
	}
	return findings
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

// Preview is a Pulumi preview, ready to be judged.
type Preview struct {
	// Input is what rules see as input.preview.
	Input *ast.Term
	// URNs lists the resources that findings may be about.
	URNs []string
	// Disposable says that the previewed stack is.
	Disposable bool
	// Allowed lists resources, or globs of them, that every rule lets pass.
	Allowed []string
}

// ValidatePreview judges a whole update. Policies with a namespace selector have no say in it.
func (e *Engine) ValidatePreview(ctx context.Context, preview Preview, facts inventory.Facts) (Verdict, error) {
	s := e.newSession(ctx, Request{}, facts)
	defer s.close()
	s.guard.maxTime, s.guard.maxMemory = limits.PreviewRuleTime, math.MaxUint32
	exceptions, err := s.exceptions()
	if err != nil {
		return Verdict{}, err
	}
	if len(preview.Allowed) > 0 {
		allowed := v1alpha1.Exception{}
		allowed.Name = "--allow"
		for _, urn := range preview.Allowed {
			allowed.Spec.Subjects = append(allowed.Spec.Subjects, v1alpha1.Subject{URN: urn})
		}
		exceptions = append(exceptions, allowed)
	}

	plan := e.planFor(planKey{route: route{preview: true}, policies: e.governing(document.Object{}, "")})
	settings := document.AsObject(plan.settings).With(ast.InternedTerm(preview.Disposable), "disposable")
	scope := s.newScope(plan, Request{})
	var findings []Finding
	for _, step := range plan.validate {
		excepted := ast.NewSet()
		for _, urn := range preview.URNs {
			if exceptions.covering(Finding{Rule: step.ID, Subject: v1alpha1.Subject{URN: urn}}, Request{}) != "" {
				excepted.Add(ast.StringTerm(urn))
			}
		}
		// Helpers may read input.excepted, so their results last only while it stays the same.
		if len(scope.input) != 3 || !scope.input[2][1].Equal(ast.NewTerm(excepted)) {
			scope.cache, scope.bare = nil, nil
			scope.input = [][2]*ast.Term{member("preview", preview.Input), member("settings", settings.Term()), member("excepted", ast.NewTerm(excepted))}
		}
		found := scope.findings(step)
		s.explanation.ran(step, len(found))
		findings = append(findings, found...)
	}
	s.explain(scope)
	sortFindings(findings)
	return exceptions.apply(findings, Request{}), nil
}
