package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/policies"
)

// program is compiled Rego with its data.
type program struct {
	compiler    *ast.Compiler
	store       storage.Store
	transaction storage.Transaction // stays open: nothing ever writes
	packages    map[string][]*ast.Module
	helperNeeds sync.Map // by the hash of what was asked of the helper
}

// entry is a query for one document, ready to run.
type entry struct {
	name  string
	query ast.Body
	need  func() *need // worked out when first asked for; nil for what is no set
}

var result = ast.VarTerm("result")

func newEntry(path ast.Ref, name string) entry {
	ref := ast.NewTerm(path.Append(ast.StringTerm(name)))
	return entry{name: name, query: ast.NewBody(ast.Equality.Expr(ref, result))}
}

// capabilities leaves out every builtin that reaches the network or may answer differently next time.
var capabilities = sync.OnceValue(func() *ast.Capabilities {
	allowed := ast.CapabilitiesForThisVersion()
	allowed.AllowNet = []string{}
	allowed.Builtins = slices.DeleteFunc(allowed.Builtins, func(builtin *ast.Builtin) bool {
		return builtin.Nondeterministic && !strings.HasPrefix(builtin.Name, "rego.metadata.")
	})
	for _, builtin := range builtins() {
		allowed.Builtins = append(allowed.Builtins, builtin.Decl)
	}
	return allowed
})

func newCompiler() *ast.Compiler {
	return ast.NewCompiler().WithCapabilities(capabilities()).WithEnablePrintStatements(true)
}

// compileChecked is for modules among which are users'.
func compileChecked(modules map[string]*ast.Module) *ast.Compiler {
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, policies.InputSchema())
	compiler := newCompiler().WithSchemas(schemas).WithModuleLoader(loadReferenced)
	compiler.Compile(modules)
	return compiler
}

func newProgram(compiler *ast.Compiler, data []document.Object) (*program, ast.Errors) {
	if compiler.Failed() {
		return nil, compiler.Errors
	}
	p := programOf(compiler, data)
	p.indexByNeeds()
	return p, nil
}

func programOf(compiler *ast.Compiler, data []document.Object) *program {
	p := &program{compiler: compiler, store: newStore(data), packages: map[string][]*ast.Module{}}
	p.transaction = storage.NewTransactionOrDie(context.Background(), p.store)
	for _, name := range slices.Sorted(maps.Keys(compiler.Modules)) {
		path := compiler.Modules[name].Package.Path.String()
		p.packages[path] = append(p.packages[path], compiler.Modules[name])
	}
	return p
}

// newStore holds the sources' data beside the built-in data.
func newStore(data []document.Object) storage.Store {
	root := map[string]any{}
	for _, object := range data {
		object.Each(func(key string, value *ast.Term) { root[key] = value.Value })
	}
	root["pulwark"] = map[string]any{"data": policies.Data()}
	return inmem.NewFromObjectWithOpts(root, inmem.OptRoundTripOnWrite(false), inmem.OptReturnASTValuesOnRead(true))
}

// readable gives each of OPA's errors one line, and leaves out the source that OPA would quote.
func readable(err error) error {
	var failures ast.Errors
	if !errors.As(err, &failures) {
		return err
	}
	var problems []error
	for _, failure := range failures {
		message := failure.Message
		switch details := failure.Details.(type) {
		case *ast.RefErrInvalidDetail:
			if len(details.OneOf) > 0 {
				message += fmt.Sprintf(": %v has only %v", details.Ref[:details.Pos], details.OneOf)
			}
		case *ast.ArgErrDetail:
			message += ": " + strings.Join(details.Lines(), ", ")
		}
		if name, ok := strings.CutPrefix(message, "undefined function "); ok && ast.BuiltinMap[name] != nil {
			message = name + " is not allowed: a rule must give the same answer every time, with no network"
		}
		if failure.Location == nil {
			problems = append(problems, errors.New(message))
		} else {
			problems = append(problems, located(failure.Location, "%s", message))
		}
	}
	return errors.Join(problems...)
}

func suggestion(wrong string, names []string) string {
	for _, name := range names {
		if levenshtein.ComputeDistance(wrong, name) <= 2 {
			return "; did you mean " + name + "?"
		}
	}
	return ""
}
