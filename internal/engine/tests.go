package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// Testbed runs Rego tests with the builtins, library and data that rules have in production.
type Testbed struct {
	Runner *tester.Runner
	// Modules are the given ones, parsed, by file name; the runner has the built-in ones too.
	Modules map[string]*ast.Module
}

// NewTestbed prepares the tests among modules, given as text by file name. A module under
// pulwark replaces the built-in package of its name, which is how the built-in rules are tested.
//
// A test supplies facts with `with input.facts as [...]`. Beside objects, the list may hold
// {"unreadable": RESOURCE} and the authorizer's answers: {"access": "allowed" or "denied", "name": GLOB}.
func NewTestbed(texts map[string]string, data []document.Object) (*Testbed, error) {
	given, problems := map[string]*ast.Module{}, []error{}
	own := Source{}
	own.Spec.Modules = map[string]string{}
	replaced := map[string]bool{}
	for name, text := range texts {
		module, err := parse(name, text)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		given[name] = module
		if path := module.Package.Path.String(); strings.HasPrefix(path, "data.pulwark.") {
			replaced[path] = true
		} else if !strings.HasSuffix(name, "_test.rego") {
			own.Spec.Modules[name] = text
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	// Loading gives the same errors as production, and the rules' indexes.
	sources := []Source{own}
	for _, object := range data {
		sources = append(sources, Source{Data: object})
	}
	engine, err := Load(sources)
	if err != nil {
		return nil, err
	}

	modules := maps.Clone(given)
	for name, module := range builtInModules(func(path ast.Ref) bool { return !replaced[path.String()] }) {
		modules["built-in/"+name] = module
	}
	for name, module := range modules {
		modules[name] = passInput(module)
	}
	var custom []*tester.Builtin
	for _, b := range ownBuiltins() {
		function := rego.FunctionDyn(&rego.Function{Name: b.name, Decl: b.decl}, engine.underTest(b))
		custom = append(custom, &tester.Builtin{Decl: builtins()[b.name].Decl, Func: function})
	}
	runner := tester.NewRunner().SetCompiler(newCompiler()).SetModules(modules).SetStore(newStore(data)).
		AddCustomBuiltins(custom).RaiseBuiltinErrors(true).CapturePrintOutput(true)
	return &Testbed{Runner: runner, Modules: given}, nil
}

// passInput hands the input to each fact builtin, which could not see it otherwise.
func passInput(module *ast.Module) *ast.Module {
	module = module.Copy()
	wrap := func(call []*ast.Term) {
		if len(call) > 1 && slices.ContainsFunc(ownBuiltins(), func(b builtin) bool { return b.asks && b.name == call[0].String() }) {
			input := ast.RefTerm(ast.InputRootDocument).SetLocation(call[1].Location)
			call[1] = ast.ObjectTerm(member("question", call[1]), member("input", input)).SetLocation(call[1].Location)
		}
	}
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Call:
			wrap(node)
		case *ast.Expr:
			if call, ok := node.Terms.([]*ast.Term); ok {
				wrap(call)
			}
		}
		return false
	}).Walk(module)
	return module
}

func (e *Engine) underTest(b builtin) rego.BuiltinDyn {
	return func(call rego.BuiltinContext, operands []*ast.Term) (*ast.Term, error) {
		if !b.asks {
			return b.call(nil, operands)
		}
		passed := document.AsObject(operands[0])
		facts := suppliedFacts{Files: inventory.NewFiles()}
		for _, term := range document.Elements(passed.Get("input", "facts")) {
			if fact := document.AsObject(term); fact.Get("kind") != nil {
				facts.Put(fact)
			} else {
				facts.others = append(facts.others, fact)
			}
		}
		s := e.newSession(call.Context, requestOf(passed.Object("input", "review")), facts)
		defer s.close()
		return b.call(s, []*ast.Term{passed.Get("question")})
	}
}

// suppliedFacts is a test's input.facts.
type suppliedFacts struct {
	*inventory.Files
	others []document.Object
}

func (f suppliedFacts) Readable(_ context.Context, resource string) (bool, error) {
	return !slices.ContainsFunc(f.others, func(fact document.Object) bool { return fact.Text("unreadable") == resource }), nil
}

func (f suppliedFacts) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	if readable, _ := f.Readable(ctx, query.Resource); !readable {
		return nil, errors.New("the test says that it is unreadable")
	}
	return f.Files.Find(ctx, query)
}

func (f suppliedFacts) Authorize(_ context.Context, _ authenticationv1.UserInfo, asked authorizationv1.ResourceAttributes) (inventory.Access, error) {
	for _, fact := range f.others {
		if access := fact.Text("access"); access != "" && wildcardMatch(cmp.Or(fact.Text("name"), "*"), asked.Name) {
			return inventory.Access(access), nil
		}
	}
	return inventory.NotAsked, nil
}
