package engine

import (
	"context"
	"fmt"

	"github.com/open-policy-agent/opa/v1/topdown/print"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
)

// Explanation shows how a verdict came about, with secret values masked.
type Explanation struct {
	// Input is what every rule saw, but for its own parameters.
	Input  document.Object
	Rules  []Ran
	Prints []string
}

// Ran is one rule that was evaluated.
type Ran struct {
	Rule       string
	Mode       v1alpha1.Mode
	Parameters document.Object
	// Results counts its findings or patches.
	Results int
}

type explanationKey struct{}

// Explain returns a context under which the engine fills in an explanation. Read it only
// after Validate or ValidatePreview, which mask it.
func Explain(ctx context.Context, into *Explanation) context.Context {
	return context.WithValue(ctx, explanationKey{}, into)
}

// Print implements print.Hook.
func (x *Explanation) Print(where print.Context, text string) error {
	x.Prints = append(x.Prints, fmt.Sprintf("%s:%d: %s", where.Location.File, where.Location.Row, text))
	return nil
}

func (x *Explanation) ran(step step, results int) {
	if x != nil {
		x.Rules = append(x.Rules, Ran{step.ID, step.mode, step.parameters, results})
	}
}

func (s *session) explain(scope *scope) {
	x := s.explanation
	if x == nil {
		return
	}
	values, known := scope.secrets()
	if !known {
		x.Prints = nil
		return
	}
	x.Input = document.AsObject(values.hideIn(scope.inputWith(document.Object{}))).With(nil, "parameters")
	for i, text := range x.Prints {
		x.Prints[i] = values.hide(text)
	}
}
