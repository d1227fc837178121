package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// Constraint is a rule with Gatekeeper's semantics: its modules are compiled apart from all
// others, a failing builtin is only undefined, the input has no schema, and old findings are not tolerated.
type Constraint struct {
	ID, Title string
	// Modules are the template's Rego and its libraries, parsed. Constraints of one template
	// should share them: they are then compiled once.
	Modules map[string]*ast.Module
	// Package is the path of the module that defines violation.
	Package    ast.Ref
	Mode       v1alpha1.Mode
	Parameters document.Object
	// Match picks requests by resource and operation. Applies has the last word; it may ask for
	// the request's Namespace, which is absent where there is none.
	Match   []Match
	Applies func(request Request, namespace func() (document.Object, error)) (bool, error)
	// Reads lists the resources that data.inventory holds. Inventory returns what lies under a
	// path of it, or nil, when a rule first reads there.
	Reads     []string
	Inventory func(path []string, find func(inventory.Query) ([]document.Object, error)) (*ast.Term, error)
}

func (e *Engine) addConstraint(source string, constraint Constraint) (*Rule, error) {
	rule := &Rule{ID: constraint.ID, Title: constraint.Title, Source: source, path: constraint.Package, private: true, constraint: &constraint}
	rule.Match, rule.Mode, rule.Reads = constraint.Match, Modes{constraint.Mode, constraint.Mode}, constraint.Reads
	rule.entries = []entry{newEntry(constraint.Package, "violation")}
	for _, other := range e.rules {
		if other.constraint != nil && maps.Equal(other.constraint.Modules, constraint.Modules) {
			rule.program = other.program
		}
	}
	if rule.program == nil {
		if compiler, failures := compileTemplate(constraint.Modules); len(failures) > 0 {
			rule.broken = fmt.Errorf("constraint %s: %w", constraint.ID, readable(failures))
		} else {
			rule.program = programOf(compiler, nil)
			rule.program.store = inventoryStore{rule.program.store, &constraint}
		}
	}
	return rule, errors.Join(rule.broken, e.add(rule))
}

// compileTemplate accepts what Gatekeeper does. Its OPA is older, and does not check a function's
// body against the arguments of each call: there, a call that cannot succeed is just undefined.
func compileTemplate(modules map[string]*ast.Module) (*ast.Compiler, ast.Errors) {
	compiler := newCompiler().SetErrorLimit(0) // so that such calls crowd out no other mistake
	if compiler.Compile(modules); !compiler.Failed() {
		return compiler, nil
	}
	if others := slices.DeleteFunc(compiler.Errors, comesOfCalledBody); len(others) > 0 {
		return nil, others[:min(len(others), ast.CompileErrorLimitDefault)]
	}
	compiler = newCompiler().WithSkipStages(ast.StageCheckTypes)
	compiler.Compile(modules)
	return compiler, compiler.Errors
}

// comesOfCalledBody includes "undefined function", which OPA says of a function when only some of its
// definitions have such a call. One that really is undefined fails in a stage of its own.
func comesOfCalledBody(failure *ast.Error) bool {
	_, aboutSignature := failure.Details.(*ast.ArgErrDetail)
	return failure.Code == ast.TypeErr && !aboutSignature &&
		(strings.HasSuffix(failure.Message, "invalid argument(s)") || strings.HasPrefix(failure.Message, "undefined function "))
}

// inventoryStore serves data.inventory from the facts of the session that reads it.
type inventoryStore struct {
	storage.Store

	constraint *Constraint
}

// Read implements storage.Store.
func (i inventoryStore) Read(ctx context.Context, transaction storage.Transaction, path storage.Path) (any, error) {
	if !path.HasPrefix(storage.Path{"inventory"}) || i.constraint.Inventory == nil {
		return i.Store.Read(ctx, transaction, path)
	}
	value, err := i.constraint.Inventory(path[1:], ctx.Value(sessionKey{}).(*session).find)
	if err != nil {
		return nil, err
	} else if value == nil {
		return nil, &storage.Error{Code: storage.NotFoundErr}
	}
	return value.Value, nil
}
