package engine

import (
	"context"
	"iter"
	"math"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/limits"
)

// Preview is a Pulumi preview, ready to be judged.
type Preview struct {
	// Input is what rules see as input.preview.
	Input *ast.Term
	// Resources are those that findings may be about, by URN.
	Resources map[string]Resource
	// Objects yields the Kubernetes objects that Input holds, so that their secrets can be masked.
	Objects iter.Seq[document.Object]
	// Disposable says that the previewed stack is.
	Disposable bool
	// Allowed lists resources, or globs of them, that every rule lets pass.
	Allowed []string
}

// Resource names the Kubernetes object of a Pulumi resource, so that an Exception for the
// object covers its step too. It is zero for any other resource.
type Resource struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// ValidatePreview judges a whole update. Policies with a namespace selector have no say in it.
func (e *Engine) ValidatePreview(ctx context.Context, preview Preview, facts inventory.Facts) (Verdict, error) {
	if err := e.mustServe(route{preview: true}); err != nil {
		return Verdict{}, err
	}
	s := e.newSession(ctx, Request{}, facts)
	defer s.close()
	s.previewed = func(yield func(document.Object) bool) {
		if yield(document.AsObject(preview.Input)) { // for the credentials that are known by their look
			preview.Objects(yield)
		}
	}
	s.guard.maxTime, s.guard.maxMemory = limits.PreviewRuleTime, math.MaxUint32
	open, err := s.exceptionsAnd(preview.Allowed)
	if err != nil {
		return Verdict{}, err
	}

	plan := e.planFor(planKey{preview: true, policies: e.governing(document.Object{}, "")})
	settings := document.AsObject(plan.settings).With(ast.InternedTerm(preview.Disposable), "disposable")
	scope := s.newScope(plan, Request{})
	var (
		findings []Finding
		previous *ast.Term
	)
	for _, step := range plan.validate {
		// Helpers may read input.excepted, so their results last only while it stays the same.
		if excepted := preview.excepted(open, step.ID); !excepted.Equal(previous) {
			scope.cache, scope.bare, previous = nil, nil, excepted
			scope.input = [][2]*ast.Term{member("preview", preview.Input), member("settings", settings.Term()), member("excepted", excepted)}
		}
		found := scope.findings(step)
		s.explanation.ran(step, len(found))
		for _, finding := range found {
			findings = append(findings, preview.withObject(finding))
		}
	}
	s.explain(scope)
	scope.scrub(findings)
	sortFindings(findings)
	return open.apply(findings, Request{}), nil
}

// ExceptByURN sets apart the findings whose subject is a URN that is allowed, or that an Exception names.
func (e *Engine) ExceptByURN(ctx context.Context, findings []Finding, allowed []string, facts inventory.Facts) (Verdict, error) {
	s := e.newSession(ctx, Request{}, facts)
	defer s.close()
	open, err := s.exceptionsAnd(allowed)
	return open.apply(findings, Request{}), err
}

func (s *session) exceptionsAnd(allowed []string) (exceptions, error) {
	open, err := s.exceptions()
	if len(allowed) > 0 {
		flag := v1alpha1.Exception{Name: "--allow"}
		for _, urn := range allowed {
			flag.Spec.Subjects = append(flag.Spec.Subjects, v1alpha1.Subject{URN: urn})
		}
		open = append(open, flag)
	}
	return open, err
}

// excepted returns the set of the URNs that a rule's findings would be excepted for.
func (p Preview) excepted(open exceptions, rule string) *ast.Term {
	urns := ast.NewSet()
	if len(open) > 0 {
		for urn := range p.Resources {
			if open.covering(p.withObject(Finding{Rule: rule, Subject: v1alpha1.Subject{URN: urn}}), Request{}) != "" {
				urns.Add(ast.StringTerm(urn))
			}
		}
	}
	return ast.NewTerm(urns)
}

func (p Preview) withObject(finding Finding) Finding {
	if object := p.Resources[finding.Subject.URN]; object.Name != "" {
		finding.atStake = []target{{object.Kind, object.Namespace, object.Name}}
	}
	return finding
}
