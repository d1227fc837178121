package engine

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/pulwark/pulwark/internal/document"
)

// builtin is a function that Pulwark adds to Rego. A nil result is undefined.
type builtin struct {
	name string
	decl *types.Function
	call func(*session, []*ast.Term) (*ast.Term, error)
	asks bool // for a fact
}

func ownBuiltins() []builtin {
	object := types.NewObject(nil, types.NewDynamicProperty(types.S, types.A))
	list, objects := types.NewArray(nil, types.A), types.NewArray(nil, object)
	fact := func(name string, result types.Type, call func(*session, *ast.Term) (*ast.Term, error)) builtin {
		return builtin{name, types.NewFunction(types.Args(object), result), func(s *session, operands []*ast.Term) (*ast.Term, error) {
			return call(s, operands[0])
		}, true}
	}
	return []builtin{
		fact("pulwark.get", object, (*session).get),
		fact("pulwark.list", objects, (*session).list),
		fact("pulwark.lookup", objects, (*session).lookUp),
		fact("pulwark.readable", types.B, (*session).readable),
		fact("pulwark.authorize", types.S, (*session).authorize),
		{"pulwark.strings", types.NewFunction(types.Args(types.A, types.NewArray(nil, types.S)), types.NewArray(nil, types.A)), findStrings, false},
		{"pulwark.group", types.NewFunction(types.Args(list, list), types.NewObject(nil, types.NewDynamicProperty(types.A, list))), group, false},
		{"pulwark.url", types.NewFunction(types.Args(types.S), object), parseURL, false},
	}
}

var (
	declared     map[string]*topdown.Builtin
	declaredOnce sync.Once
)

func builtins() map[string]*topdown.Builtin {
	declaredOnce.Do(func() {
		declared = map[string]*topdown.Builtin{}
		for _, b := range ownBuiltins() {
			declared[b.name] = &topdown.Builtin{Decl: &ast.Builtin{Name: b.name, Decl: b.decl}, Func: b.run}
		}
	})
	return declared
}

func (b builtin) run(call topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
	s, _ := call.Context.Value(sessionKey{}).(*session)
	value, err := b.call(s, operands)
	if err != nil {
		if !errors.As(err, new(unknownFact)) {
			err = located(call.Location, "%s: %v", b.name, err)
		}
		return topdown.Halt{Err: err}
	}
	if value == nil {
		return nil
	}
	return yield(value)
}

// findStrings returns [path, text] for each string in a document that holds one of the needles.
// It is walk with a filter, at a fiftieth of the cost.
func findStrings(_ *session, operands []*ast.Term) (*ast.Term, error) {
	needles := document.Texts(operands[1])
	var (
		found []*ast.Term
		steps []*ast.Term
		visit func(step, term *ast.Term)
	)
	visit = func(step, term *ast.Term) {
		steps = append(steps, step)
		switch value := term.Value.(type) {
		case ast.String:
			if slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(string(value), needle) }) {
				found = append(found, ast.ArrayTerm(ast.ArrayTerm(slices.Clone(steps[1:])...), term))
			}
		case ast.Object:
			value.Foreach(visit)
		case *ast.Array:
			for i := range value.Len() {
				visit(ast.InternedTerm(i), value.Elem(i))
			}
		}
		steps = steps[:len(steps)-1]
	}
	visit(nil, operands[0])
	return ast.ArrayTerm(found...), nil
}

// group files the members of a list, in their order, under the value that each has at a path. A member
// with none is left out. It is several times faster than a comprehension that looks at each.
func group(_ *session, operands []*ast.Term) (*ast.Term, error) {
	path := document.Elements(operands[1])
	groups := util.NewHasherMap[*ast.Term, []*ast.Term]((*ast.Term).Equal)
	for _, member := range document.Elements(operands[0]) {
		key := member
		for i := 0; i < len(path) && key != nil; i++ {
			key = key.Get(path[i])
		}
		if key != nil {
			members, _ := groups.Get(key)
			groups.Put(key, append(members, member))
		}
	}
	object := ast.NewObjectWithCapacity(groups.Len())
	groups.Iter(func(key *ast.Term, members []*ast.Term) bool {
		object.Insert(key, ast.ArrayTerm(members...))
		return false
	})
	return ast.NewTerm(object), nil
}

// parseURL reads a URL as Go's clients do, the operator and Pulumi among them. The user and
// password are left out; the path is decoded and has no dot segments.
func parseURL(_ *session, operands []*ast.Term) (*ast.Term, error) {
	parsed, err := url.Parse(document.Text(operands[0]))
	if err != nil || parsed.Scheme == "" || parsed.Opaque != "" {
		return nil, nil //nolint:nilerr,nilnil // Text that is no URL has no value.
	}
	if strings.ContainsFunc(parsed.Host, func(r rune) bool { return r > unicode.MaxASCII }) {
		return nil, nil //nolint:nilnil // In lower case, gİthub.com would pass for github.com.
	}
	query := ast.NewObject()
	for key, values := range parsed.Query() {
		query.Insert(ast.StringTerm(key), ast.StringTerm(strings.Join(values, ",")))
	}
	return ast.ObjectTerm(
		member("scheme", ast.StringTerm(parsed.Scheme)),
		member("host", ast.StringTerm(strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."))),
		member("port", ast.StringTerm(parsed.Port())),
		member("path", ast.StringTerm(strings.TrimSuffix(path.Clean("/"+parsed.Path), "/"))),
		member("query", ast.NewTerm(query)),
	), nil
}
