package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// The built-in modules need only these of the compiler's stages. A test shows that the others,
// which take most of the time, would neither refuse nor change them.
var (
	rewriting = []ast.StageID{
		ast.StageResolveRefs, ast.StageInitLocalVarGen, ast.StageRewriteRuleHeadRefs, ast.StageRemoveImports,
		ast.StageSetModuleTree, ast.StageSetRuleTree, ast.StageRewriteLocalVars, ast.StageRewriteExprTerms,
		ast.StageRewriteComprehensionTerms, ast.StageRewriteRefsInHead, ast.StageRewriteEquals, ast.StageRewriteDynamicTerms,
	}
	indexing = []ast.StageID{ast.StageSetModuleTree, ast.StageSetRuleTree, ast.StageBuildRuleIndices, ast.StageBuildComprehensionIndices}
)

// compileBuiltIn is for built-in modules alone. No package's rewriting depends on another's, so the
// library's main package gets a core of its own.
func compileBuiltIn(modules map[string]*ast.Module) *ast.Compiler {
	library, rest := map[string]*ast.Module{}, map[string]*ast.Module{}
	for name, module := range modules {
		if module.Package.Path.Equal(libraryPath) {
			library[name] = module
		} else {
			rest[name] = module
		}
	}
	first, second := compilerOf(rewriting), compilerOf(rewriting)
	var both sync.WaitGroup
	both.Go(func() { first.Compile(library) })
	second.Compile(rest)
	both.Wait()

	maps.Copy(first.Modules, second.Modules)
	whole := compilerOf(indexing).WithCompileInPlace(true)
	whole.Compile(first.Modules)
	whole.Errors = slices.Concat(first.Errors, second.Errors, whole.Errors)
	return whole
}

func compilerOf(stages []ast.StageID) *ast.Compiler {
	return newCompiler().WithSkipStages(slices.DeleteFunc(ast.AllStages(), func(stage ast.StageID) bool { return slices.Contains(stages, stage) })...)
}
