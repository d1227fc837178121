package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// unknownFact is a question that had no answer. It ends the rule: to go on would treat unknown as absent.
type unknownFact struct{ error }

type answer struct {
	objects []document.Object
	access  inventory.Access
	err     error
}

// await gives a question two thirds of the time that is left, so that one that hangs fails only the rules that ask it.
func (s *session) await(ask func(context.Context)) {
	ctx := s.Context
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*2/3)
		defer cancel()
	}
	s.guard.excuse(func() { ask(ctx) })
}

// once remembers the answer to a question for the rest of the request.
func (s *session) once(question string, ask func(context.Context) answer) answer {
	known, ok := s.answers[question]
	if !ok {
		s.await(func(ctx context.Context) { known = ask(ctx) })
		if s.answers == nil {
			s.answers = map[string]answer{}
		}
		s.answers[question] = known
	}
	return known
}

func (s *session) find(query inventory.Query) ([]document.Object, error) {
	query.Live = query.Index == nil && (query.Live || s.request.Operation == Delete)
	s.live = s.live || query.Live
	question := query.Resource + "\x00" + query.Namespace + "\x00" + query.Name + "\x00" + query.Prefix + "\x00" + query.Labels + "\x00" + query.Key
	if query.Index != nil {
		question += "\x00" + query.Index.Name
	}
	if query.Live || query.Limit > 0 {
		question += fmt.Sprint("\x00", query.Live, query.Limit)
	}
	known := s.once(question, func(ctx context.Context) answer {
		objects, err := s.facts.Find(ctx, query)
		if err != nil {
			err = unknownFact{fmt.Errorf("cannot read %s: %w", query.Resource, err)}
		}
		return answer{objects: objects, err: err}
	})
	return known.objects, known.err
}

// queryOf reads the argument of a fact builtin. Its keys are checked here because a misspelt one would select everything.
func queryOf(term *ast.Term, required ...string) (inventory.Query, error) {
	object := document.AsObject(term)
	var err error
	object.Each(func(key string, value *ast.Term) {
		want, known := queryKeys[key]
		if !known {
			err = fmt.Errorf("unknown key %q", key)
		} else if want != "" && ast.ValueName(value.Value) != want {
			err = fmt.Errorf("%q must be a %s", key, want)
		}
	})
	for _, key := range required {
		if object.Get(key) == nil {
			err = fmt.Errorf("%q is missing", key)
		}
	}
	query := inventory.Query{
		Resource: object.Text("resource"), Namespace: object.Text("namespace"), Name: object.Text("name"),
		Prefix: object.Text("prefix"), Labels: object.Text("labels"), Live: object.True("live"),
	}
	if limit := object.Get("limit"); limit != nil && err == nil {
		query.Limit, _ = limit.Value.(ast.Number).Int()
	}
	return query, err
}

var queryKeys = map[string]string{
	"resource": "string", "namespace": "string", "name": "string", "prefix": "string", "labels": "string",
	"live": "boolean", "limit": "number", "index": "string", "key": "", "verb": "string",
}

func (s *session) get(argument *ast.Term) (*ast.Term, error) {
	query, err := queryOf(argument, "resource", "name")
	if err != nil || query.Name == "" {
		return nil, err
	}
	found, err := s.find(query)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0].Term(), nil
}

func (s *session) list(argument *ast.Term) (*ast.Term, error) {
	query, err := queryOf(argument, "resource")
	if err != nil {
		return nil, err
	}
	found, err := s.find(query)
	return document.Array(found), err
}

func (s *session) lookUp(argument *ast.Term) (*ast.Term, error) {
	query, err := queryOf(argument, "index", "key")
	if err != nil {
		return nil, err
	}
	id := document.AsObject(argument).Text("index")
	if s.engine == nil || s.engine.rules[id] == nil || s.engine.rules[id].index == nil {
		return nil, fmt.Errorf("%q is not the id of a rule with an index", id)
	}
	query.Index = s.engine.rules[id].index
	query.Resource, query.Key = query.Index.Resource, string(document.Encode(document.AsObject(argument).Get("key")))
	found, err := s.find(query)
	return document.Array(found), err
}

func (s *session) readable(argument *ast.Term) (*ast.Term, error) {
	query, err := queryOf(argument, "resource")
	if err != nil {
		return nil, err
	}
	var readable bool
	s.await(func(ctx context.Context) { readable, err = s.facts.Readable(ctx, query.Resource) })
	if err != nil {
		return nil, unknownFact{fmt.Errorf("cannot tell whether %s may be read: %w", query.Resource, err)}
	}
	return ast.InternedTerm(readable), nil
}

// authorize asks whether the requester may do something.
func (s *session) authorize(argument *ast.Term) (*ast.Term, error) {
	query, err := queryOf(argument, "verb", "resource")
	if err != nil {
		return nil, err
	}
	known := s.once(argument.String(), func(ctx context.Context) answer {
		var user authenticationv1.UserInfo
		if err := json.Unmarshal(document.Encode(s.request.Review.Object("userInfo").Term()), &user); err != nil {
			return answer{err: err}
		}
		resource := schema.ParseGroupResource(query.Resource)
		access, err := s.facts.Authorize(ctx, user, authorizationv1.ResourceAttributes{
			Verb: document.AsObject(argument).Text("verb"), Group: resource.Group, Resource: resource.Resource,
			Namespace: query.Namespace, Name: query.Name,
		})
		return answer{access: access, err: err}
	})
	if known.err != nil {
		return nil, unknownFact{fmt.Errorf("cannot ask the authorizer: %w", known.err)}
	}
	return ast.StringTerm(string(known.access)), nil
}
