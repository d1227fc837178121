package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pulwark/pulwark/internal/ruletest"
)

func newTestCommand() *cobra.Command {
	var (
		coverage, verbose bool
		threshold         float64
	)
	command := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the tests of rules",
		Long: `Run the Rego tests (test_ rules in _test.rego files) and the Suites of example objects
in the given files and folders, or in the current folder.

Exits 0 if all pass, 1 if one fails or coverage is below the threshold, and 2 if the
tests could not be run or there are none.`,
		Example: `  pulwark test rules/
  pulwark test --threshold 95 rules/
  pulwark test gatekeeper/suite.yaml`,
		RunE: func(command *cobra.Command, paths []string) error {
			if valid := threshold >= 0 && threshold <= 100; !valid {
				return errors.New("--threshold must be from 0 to 100")
			}
			if len(paths) == 0 {
				paths = []string{"."}
			}
			outcome, err := ruletest.Run(command.Context(), paths)
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			outcome.Write(out, verbose)
			if coverage || threshold > 0 {
				outcome.Coverage.Write(out)
			}
			uncovered := outcome.Coverage.Percent() < threshold
			if uncovered {
				fmt.Fprintf(out, "FAIL coverage is below the threshold of %g%%\n", threshold)
			}
			fmt.Fprintln(out, outcome.Summary())
			if uncovered || outcome.Count(ruletest.Failed) > 0 {
				return errDenied
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.BoolVar(&coverage, "coverage", false, "list the lines that no Rego test reaches")
	flags.Float64Var(&threshold, "threshold", 0, "fail if the Rego tests cover less than this `percent` of lines")
	flags.BoolVarP(&verbose, "verbose", "v", false, "list the tests that pass too")
	return command
}
