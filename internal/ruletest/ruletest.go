// Package ruletest runs the tests of rules: Rego tests, and suites of example objects.
package ruletest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pulwark/pulwark/internal/engine"
)

// Status is how a test ended.
type Status string

// The statuses.
const (
	Passed  Status = "PASS"
	Failed  Status = "FAIL"
	Skipped Status = "SKIP"
)

// Result is one Rego test, or one case of a suite.
type Result struct {
	Name, File string
	Line       int
	Status     Status
	// Details say why it failed, and what it printed.
	Details []string
}

// Outcome is the results, in the order of their files, and what the Rego tests cover.
type Outcome struct {
	Results  []Result
	Coverage Coverage
}

// Run runs the tests in files and folders. The error says that they could not be run, or that there are none.
func Run(ctx context.Context, paths []string) (Outcome, error) {
	outcome, err := runRego(ctx, paths)
	if err != nil {
		return Outcome{}, err
	}
	suites, err := findSuites(paths)
	if err != nil {
		return Outcome{}, err
	}
	for _, suite := range suites {
		outcome.Results = append(outcome.Results, suite.run(ctx)...)
	}
	if len(outcome.Results) == 0 {
		err = fmt.Errorf("no test_ rule in a _test.rego file, and no Suite, is in %s", strings.Join(paths, ", "))
	}
	return outcome, errors.Join(err, ctx.Err())
}

// Count returns the number of results with a status.
func (o Outcome) Count(status Status) int {
	n := 0
	for _, result := range o.Results {
		if result.Status == status {
			n++
		}
	}
	return n
}

// Write lists the tests that did not pass or, if verbose, all of them.
func (o Outcome) Write(w io.Writer, verbose bool) {
	for _, result := range o.Results {
		if result.Status == Passed && !verbose {
			continue
		}
		fmt.Fprintln(w, engine.Printable(fmt.Sprintf("%s %s:%d: %s", result.Status, result.File, result.Line, result.Name)))
		for _, detail := range result.Details {
			for line := range strings.Lines(detail) {
				fmt.Fprintln(w, "    "+engine.Printable(strings.TrimSuffix(line, "\n")))
			}
		}
	}
}

// Summary counts the results.
func (o Outcome) Summary() string {
	text := fmt.Sprintf("%d passed, %d failed", o.Count(Passed), o.Count(Failed))
	if skipped := o.Count(Skipped); skipped > 0 {
		text += fmt.Sprintf(", %d skipped", skipped)
	}
	return text
}
