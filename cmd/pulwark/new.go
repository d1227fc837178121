package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pulwark/pulwark/internal/ruletest"
)

func newNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new [FOLDER/]NAME",
		Short: "Start a rule with its test",
		Long: `Write a working rule and its passing test, to be edited. NAME becomes the rule's id.
Nothing is overwritten.`,
		Example: `  pulwark new require-refresh
  pulwark new rules/require-owner`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			rule, test, err := ruletest.Scaffold(args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(command.OutOrStdout(), "Wrote %s\nWrote %s\nEdit them, then run: pulwark test\n", rule, test)
			return nil
		},
	}
}
