// Package exceptions sees an Exception through its life: granted, signed, checked, and cleared away.
package exceptions

import (
	"errors"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

// Sign returns the patch that records an Exception's author: whoever last changed its spec.
func Sign(request engine.Request) []document.Object {
	if request.Operation == engine.Delete || authorOf(request.Object) == trueAuthor(request) {
		return nil
	}
	annotations := request.Object.Object("metadata", "annotations").WithText(trueAuthor(request), v1alpha1.AuthorAnnotation)
	return []document.Object{
		document.Object{}.WithText("add", "op").WithText("/metadata/annotations", "path").With(annotations.Term(), "value"),
	}
}

// Admit checks an Exception that is about to be stored.
func Admit(request engine.Request, rules *engine.Engine, maxDuration time.Duration) []engine.Finding {
	if request.Operation == engine.Delete {
		return nil
	}
	var (
		findings []engine.Finding
		problems []error
	)
	find := func(action engine.Action, message string) {
		findings = append(findings, engine.Finding{Rule: "exception", Action: action, Subject: request.Name(), Message: message})
	}
	// Another mutating webhook may have run after ours.
	if authorOf(request.Object) != trueAuthor(request) {
		problems = append(problems, errors.New("only Pulwark writes the annotation "+v1alpha1.AuthorAnnotation))
	}
	if specChanged(request) {
		var spec v1alpha1.ExceptionSpec
		problems = append(problems, v1alpha1.UnmarshalStrict(document.Encode(specOf(request.Object)), &spec), spec.Validate(time.Now(), maxDuration))
		for _, id := range spec.Rules {
			_, err := rules.Rule(id)
			problems = append(problems, err)
		}
		if spec.ExpiresAt.Time.Before(time.Now()) {
			find(engine.Warn, "spec.expiresAt has passed, so this Exception does nothing")
		}
	}
	if err := errors.Join(problems...); err != nil {
		for line := range strings.Lines(err.Error()) {
			find(engine.Deny, strings.TrimSpace(line))
		}
	}
	return findings
}

func authorOf(exception document.Object) string {
	return exception.Text("metadata", "annotations", v1alpha1.AuthorAnnotation)
}

func trueAuthor(request engine.Request) string {
	if specChanged(request) {
		return request.User()
	}
	return authorOf(request.Old)
}

func specChanged(request engine.Request) bool {
	return !request.Old.Exists() || !specOf(request.Old).Equal(specOf(request.Object))
}

func specOf(exception document.Object) *ast.Term { return exception.Object("spec").Term() }
