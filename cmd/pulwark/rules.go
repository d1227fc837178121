package main

import (
	"github.com/spf13/cobra"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manual"
)

func newRulesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Args:  cobra.MaximumNArgs(1),
	}
	policy, format := addPolicyFlags(command), addChoice(command, "output", "o", "text", "the format", "text", "markdown")
	load := func() (*engine.Engine, error) {
		sources, err := policy.sources()
		if err != nil {
			return nil, err
		}
		return engine.Load(sources)
	}
	command.ValidArgsFunction = func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var ids []cobra.Completion
		if rules, err := load(); err == nil {
			for _, rule := range rules.Rules() {
				ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Title))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
	command.RunE = func(command *cobra.Command, ids []string) error {
		rules, err := load()
		if err != nil {
			return err
		}
		if len(ids) == 1 {
			rule, err := rules.Rule(ids[0])
			if err != nil {
				return err
			}
			return manual.Explain(command.OutOrStdout(), rule)
		}
		if format.value == "markdown" {
			return manual.Reference(command.OutOrStdout(), rules.Rules())
		}
		return manual.List(command.OutOrStdout(), rules)
	}
	return command
}
