package webhook

import (
	"context"
	"errors"
	"time"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/admission"
	"github.com/pulwark/pulwark/webhook/exceptions"
	"github.com/pulwark/pulwark/webhook/policy"
)

// hooks sends each request to whoever judges its kind.
type hooks struct {
	policies             *policy.Loader
	facts                inventory.Facts
	maxExceptionDuration time.Duration
}

var errNotReady = errors.New("its rules and facts are not loaded yet")

// ours reports whether a request writes a Policy or an Exception. Rules see that only when a Stack's
// run does it, so that no bad rule can stand in the way of its own repair.
func ours(request engine.Request) (ours, byRun bool) {
	if request.Kind.Group != v1alpha1.GroupVersion.Group {
		return false, false
	}
	_, workspace := request.Run()
	return true, workspace != ""
}

func (h hooks) validate(ctx context.Context, request engine.Request) (decision admission.Decision, err error) {
	rules := h.policies.Engine()
	if rules == nil {
		return decision, errNotReady
	}
	ours, byRun := ours(request)
	if !ours || byRun {
		if decision.Verdict, err = rules.Validate(ctx, request, h.facts); err != nil || !ours || request.Review.Text("subResource") != "" {
			return decision, err
		}
	}
	if request.Kind.Kind == "Exception" {
		decision.Findings = append(decision.Findings, exceptions.Admit(request, rules, h.maxExceptionDuration)...)
		return decision, nil
	}
	findings, err := h.policies.Admit(ctx, request)
	decision.Findings = append(decision.Findings, findings...)
	return decision, err
}

func (h hooks) mutate(ctx context.Context, request engine.Request) (admission.Decision, error) {
	if ours, _ := ours(request); ours && request.Kind.Kind == "Exception" {
		return admission.Decision{Patch: exceptions.Sign(request)}, nil
	} else if ours {
		return admission.Decision{}, nil
	}
	rules := h.policies.Engine()
	if rules == nil {
		return admission.Decision{}, errNotReady
	}
	mutation, err := rules.Mutate(ctx, request, h.facts)
	return admission.Decision{Verdict: mutation.Verdict, Patch: mutation.Patch}, err
}
