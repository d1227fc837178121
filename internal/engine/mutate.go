package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// Mutation is what the patch rules make of a request.
type Mutation struct {
	// Verdict holds the rules that failed, and the patches that an Exception held back.
	Verdict
	// Request holds the patched object.
	Request Request
	// Patch is the JSON Patch that leads there, empty when nothing changes.
	Patch []document.Object
	// Rules lists the rules that changed something.
	Rules []string
}

// Mutate runs the patch rules in the order of their ids, each on the result of the last.
// It leaves terminating objects alone.
func (e *Engine) Mutate(ctx context.Context, request Request, facts inventory.Facts) (Mutation, error) {
	mutation := Mutation{Request: request}
	if request.Operation != Create && request.Operation != Update || request.Object.Get("metadata", "deletionTimestamp") != nil {
		return mutation, nil
	}
	s := e.newSession(ctx, request, facts)
	defer s.close()
	scopes, err := s.scopes()
	if err != nil {
		return mutation, err
	}
	for _, scope := range scopes {
		for _, step := range scope.mutate {
			if scope.request.Object != mutation.Request.Object {
				scope = s.newScope(scope.plan, mutation.Request)
			}
			object, patch, err := scope.patchBy(step)
			if err != nil {
				failure := []Finding{scope.failure(step, err)}
				scope.tolerate(step, failure)
				scope.scrub(failure)
				verdict := s.except(failure)
				mutation.Findings, mutation.Excepted = append(mutation.Findings, verdict.Findings...), append(mutation.Excepted, verdict.Excepted...)
			} else if held := s.holdBack(step, patch); held != nil {
				mutation.Excepted = append(mutation.Excepted, held...)
			} else if len(patch) > 0 {
				mutation.Request = mutation.Request.WithObject(object)
				mutation.Patch, mutation.Rules = append(mutation.Patch, patch...), append(mutation.Rules, step.ID)
			}
		}
	}
	return mutation, nil
}

// holdBack finds the Exception that spares an object a patch. On a create it must name the rule:
// one made to let a claim be replaced must not leave the new claim unmarked.
func (s *session) holdBack(step step, patch []document.Object) []Finding {
	if len(patch) == 0 {
		return nil
	}
	s.live = s.request.Operation == Update
	open, _ := s.exceptions()
	if s.request.Operation == Create {
		open = slices.DeleteFunc(open, exceptsAllRules)
	}
	return open.apply([]Finding{{Rule: step.ID, Action: Audit, Subject: s.request.Name(), Message: "would have been patched"}}, s.request).Excepted
}

func (s *scope) patchBy(step step) (document.Object, []document.Object, error) {
	object := s.request.Object
	value, err := s.evaluate(step, *step.patch)
	if err == nil {
		err = mustBeSet(*step.patch, value)
	}
	if err != nil {
		return object, nil, err
	}
	var patch []document.Object
	terms := document.Elements(value)
	if value != nil && ast.ValueName(value.Value) == "set" { // a list has its author's order
		terms = inOrder(terms)
	}
	for _, term := range terms {
		operations, err := needed(document.AsObject(term), object)
		if err != nil {
			return object, nil, err
		}
		for _, operation := range operations {
			patched, err := apply(operation, object)
			if err != nil {
				return object, nil, fmt.Errorf("cannot %s %s", operation.Text("op"), operation.Text("path"))
			}
			if !patched.Term().Equal(object.Term()) {
				object, patch = patched, append(patch, operation)
			}
		}
	}
	s.explanation.ran(step, len(patch))
	return object, patch, nil
}

// inOrder puts removals last, and the later of two in a list first: a rule's indexes are those
// of the object that it saw.
func inOrder(operations []*ast.Term) []*ast.Term {
	removed := func(term *ast.Term) string {
		if operation := document.AsObject(term); operation.Text("op") == "remove" {
			return operation.Text("path")
		}
		return ""
	}
	return slices.SortedStableFunc(slices.Values(operations), func(a, b *ast.Term) int {
		first, second := removed(a), removed(b)
		if first == "" || second == "" {
			return len(first) - len(second)
		}
		return cmp.Or(len(second)-len(first), cmp.Compare(second, first))
	})
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// needed makes an operation safe to repeat, and puts before it those that create its missing parents.
func needed(operation, object document.Object) ([]document.Object, error) {
	op, pointer, value := operation.Text("op"), operation.Text("path"), operation.Get("value")
	if !slices.Contains([]string{"add", "replace", "remove", "copy", "move", "test"}, op) || !strings.HasPrefix(pointer, "/") {
		return nil, errors.New(`a patch must be a JSON Patch operation, such as {"op": "add", "path": "/spec/refresh", "value": true}`)
	}
	var operations []document.Object
	segments := strings.Split(pointer, "/")
	at := object.Term()
	for i := 1; i < len(segments); i++ {
		parent, last := at, i == len(segments)-1
		_, inList := parent.Value.(*ast.Array)
		if index, err := strconv.Atoi(segments[i]); inList && err == nil {
			at = parent.Get(ast.InternedTerm(index))
		} else {
			at = parent.Get(ast.StringTerm(pointerEscapes.Replace(segments[i])))
		}
		missing := at == nil || !last && at.Equal(ast.InternedNullTerm)
		switch {
		case missing && op == "remove", last && op == "add" && inList && slices.ContainsFunc(document.Elements(parent), value.Equal):
			return nil, nil
		case missing && !last:
			if at = ast.InternedEmptyObject; segments[i+1] == "-" || segments[i+1] == "0" {
				at = ast.InternedEmptyArray
			}
			operations = append(operations, document.Object{}.WithText("add", "op").WithText(strings.Join(segments[:i+1], "/"), "path").With(at, "value"))
		case missing && op == "replace":
			operation = operation.WithText("add", "op")
		}
	}
	return append(operations, operation), nil
}

func apply(operation, object document.Object) (document.Object, error) {
	var patched document.Object
	operands := []*ast.Term{object.Term(), ast.ArrayTerm(operation.Term())}
	err := topdown.GetBuiltin(ast.JSONPatch.Name)(topdown.BuiltinContext{}, operands, func(result *ast.Term) error {
		patched = document.AsObject(result)
		return nil
	})
	if err == nil && !patched.Exists() {
		err = errors.New("the patch does not apply")
	}
	return patched, err
}
