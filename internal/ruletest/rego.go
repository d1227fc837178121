package ruletest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/limits"
	"github.com/pulwark/pulwark/internal/policyfile"
)

func runRego(ctx context.Context, paths []string) (Outcome, error) {
	set, err := policyfile.LoadRego(paths)
	if err != nil || len(set.Tests) == 0 {
		return Outcome{}, err
	}
	texts, data := maps.Clone(set.Tests), []document.Object{}
	for _, source := range set.Sources {
		maps.Copy(texts, source.Spec.Modules)
		data = append(data, source.Data)
	}
	testbed, err := engine.NewTestbed(texts, data)
	if err != nil {
		return Outcome{}, err
	}
	watcher := &watcher{Cover: cover.New(), tests: set.Tests, last: map[place]failure{}}
	results, err := testbed.Runner.SetCoverageQueryTracer(watcher).SetTimeout(limits.PreviewRuleTime).RunTests(ctx, nil)
	if err != nil {
		return Outcome{}, err
	}

	var outcome Outcome
	for result := range results {
		outcome.Results = append(outcome.Results, watcher.describe(result))
	}
	slices.SortFunc(outcome.Results, func(a, b Result) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	maps.DeleteFunc(testbed.Modules, func(name string, _ *ast.Module) bool { return set.Tests[name] != "" })
	outcome.Coverage = coverageOf(watcher.Report(testbed.Modules), testbed.Modules)
	return outcome, nil
}

// watcher records coverage, and the expressions of tests that fail, with their values.
type watcher struct {
	*cover.Cover

	tests map[string]string
	mutex sync.Mutex
	count int
	last  map[place]failure
}

type place struct {
	file string
	line int
}

type failure struct {
	order int
	text  string
}

// TraceEvent implements topdown.QueryTracer.
func (w *watcher) TraceEvent(event topdown.Event) {
	w.Cover.TraceEvent(event)
	expression, ok := event.Node.(*ast.Expr)
	if event.Op != topdown.FailOp || !ok || expression.Location == nil || w.tests[expression.Location.File] == "" {
		return
	}
	at := expression.Location
	source, _, _ := bytes.Cut(at.Text, []byte("\n"))
	lines := []string{fmt.Sprintf("line %d: %s", at.Row, source)}
	for _, operand := range expression.Operands() {
		if _, variable := operand.Value.(ast.Var); variable && event.Plug(operand).IsGround() {
			lines = append(lines, "has: "+event.Plug(operand).String())
		}
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.count++
	w.last[place{at.File, at.Row}] = failure{w.count, strings.Join(lines, "\n")}
}

// lastFailure returns the last expression to fail within a test.
func (w *watcher) lastFailure(test *ast.Location) string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var last failure
	for line := range bytes.Count(test.Text, []byte("\n")) + 1 {
		if found := w.last[place{test.File, test.Row + line}]; found.order > last.order {
			last = found
		}
	}
	return last.text
}

func (w *watcher) describe(test *tester.Result) Result {
	result := Result{Name: test.Name, File: test.Location.File, Line: test.Location.Row, Status: Failed}
	switch {
	case test.Pass():
		result.Status = Passed
	case test.Skip:
		result.Status = Skipped
	case test.Error != nil:
		result.Details = []string{test.Error.Error()}
	case len(test.SubResults) > 0:
		for name, each := range test.SubResults.Iter {
			if each.Fail {
				result.Details = append(result.Details, "case "+strings.Join(name, "/"))
			}
		}
	default:
		result.Details = []string{w.lastFailure(test.Location)}
	}
	for line := range strings.Lines(string(test.Output)) {
		result.Details = append(result.Details, "print: "+line)
	}
	return result
}
