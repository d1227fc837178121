package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// library is what the engine itself asks of data.pulwark.lib, so that no decision is written twice.
type library struct {
	step                                                   step
	cleanup, supplied, credentials, secretValues, standing entry
}

var libraryPath = ast.MustParseRef("data.pulwark.lib")

func newLibrary(p *program) library {
	path := libraryPath
	return library{
		step:         step{Rule: &Rule{program: p}},
		cleanup:      newEntry(path, "cleanup"),
		supplied:     newEntry(path, "supplied_by_owner"),
		credentials:  newEntry(path, "credentials"),
		secretValues: newEntry(path, "secret_values"),
		standing:     newEntry(path, "standing"),
	}
}

func (s *scope) ask(question entry) (*ast.Term, error) {
	return s.evaluate(s.engine.library.step, question)
}

// aboutObject returns a scope for questions that need no settings.
func aboutObject(e *Engine, object document.Object) *scope {
	request := NewRequest(object, document.Object{})
	return e.newSession(context.Background(), request, inventory.NewFiles()).newScope(&plan{settings: ast.InternedEmptyObject}, request)
}

// keysOf returns the function that evaluates a rule's index on one object.
func (p *program) keysOf(index entry) func(document.Object) ([]string, error) {
	step := step{Rule: &Rule{program: p}}
	return func(object document.Object) ([]string, error) {
		s := aboutObject(nil, object)
		defer s.close()
		keys, err := s.evaluate(step, index)
		var texts []string
		for _, key := range document.Elements(keys) {
			texts = append(texts, string(document.Encode(key)))
		}
		return texts, err
	}
}

// Standing is where a stored object stands, for an audit.
type Standing struct {
	// Level is protected, guarded or disposable, and empty where Pulwark has no interest in the object.
	Level string
	// Creator is the NAMESPACE/NAME of the Stack whose run created it.
	Creator string
	// Managed says that the object is Pulumi's or the operator's, so that rules see its writes.
	Managed bool
	Armed   bool
	// Lacks lists what an armed Stack's destroy needs and no longer has.
	Lacks []string
}

// Standing describes a stored object.
func (e *Engine) Standing(ctx context.Context, object document.Object, facts inventory.Facts) (Standing, error) {
	s := e.newSession(ctx, NewRequest(object, document.Object{}), facts)
	defer s.close()
	scopes, err := s.scopes()
	if err != nil {
		return Standing{}, err
	}
	value, err := scopes[0].ask(e.library.standing)
	answer := document.AsObject(value)
	standing := Standing{
		Level: strings.Clone(answer.Text("level")), Creator: strings.Clone(answer.Text("creator")),
		Managed: answer.True("managed"), Armed: answer.True("armed"), Lacks: document.Texts(answer.Get("lacks")),
	}
	slices.Sort(standing.Lacks)
	return standing, err
}
