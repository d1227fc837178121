package policies_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

// Any part of a body may be absent or null in a review, and text in a preview.
func TestNoRuleFailsOrQuotesASecretWhateverPartIsMissing(t *testing.T) {
	rules, owner := withAllowLists(t, v1alpha1.Restricted), fixture(t, "stack")
	for _, name := range []string{"stack", "workspace", "update", "program"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole := fixture(t, name)
			for _, path := range pathsIn(whole) {
				for _, filler := range []*ast.Term{nil, ast.NullTerm(), ast.StringTerm("[unknown]")} {
					// An update is judged as such, and then both of its objects as creates.
					odd := replaced(whole, path, filler)
					for _, request := range []engine.Request{engine.NewRequest(odd, whole), engine.NewRequest(document.Object{}, odd)} {
						for _, finding := range judge(t, rules, request, owner) {
							if finding.Failed || strings.Contains(finding.String(), "hunter2") {
								t.Errorf("%s with %v at %s: %s", request.Operation, filler, path, finding)
							}
						}
					}
				}
			}
		})
	}
}

// pathsIn leaves out what the API server vouches for.
func pathsIn(object document.Object) []document.Path {
	var paths []document.Path
	document.Rewrite(object.With(nil, "apiVersion").With(nil, "kind").With(nil, "metadata").Term(), func(path document.Path, value *ast.Term) *ast.Term {
		if len(path) > 0 {
			paths = append(paths, slices.Clone(path))
		}
		return value
	})
	return paths
}

func replaced(object document.Object, at document.Path, filler *ast.Term) document.Object {
	return document.AsObject(document.Rewrite(object.Term(), func(path document.Path, value *ast.Term) *ast.Term {
		if len(path) == len(at) && path.Overlaps(at) {
			return filler
		}
		return value
	}))
}
