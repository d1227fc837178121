package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/pulwark/pulwark/internal/check"
)

func newCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check [flags] PATH...",
		Short: "Judge manifests, AdmissionReviews and Pulumi previews",
		Long: `Judge manifests, AdmissionReviews and Pulumi previews, told apart by their content.
A PATH is a file, a folder, or - for standard input. The objects are inventory to one another.

Exit codes: 0 nothing denied, 1 denied, 2 could not judge.`,
		Example: `  pulwark check stacks/
  pulwark check --old main/stacks branch/stacks
  pulumi preview --json --show-sames --show-replacement-steps | pulwark check - && pulumi up --yes`,
	}
	var options check.Options
	policy, format, flags := addPolicyFlags(command), addOutputFlag(command), command.Flags()
	flags.StringArrayVar(&options.Inventory, "inventory", nil, "objects that exist, which rules may ask about: a file or a folder `PATH`")
	flags.StringArrayVar(&options.Old, "old", nil, "the objects as they were, at `PATH`: those in both are updates, those only here are deletes")
	flags.StringVarP(&options.Namespace, "namespace", "n", "default", "the namespace of objects without one")
	flags.BoolVar(&options.Delete, "delete", false, "judge the deletion of the objects")
	flags.BoolVar(&options.AllowUnknownFields, "allow-unknown-fields", false, "accept fields of a newer operator or Kubernetes")
	flags.StringVar(&options.State, "state", "", "the previewed stack's export or checkpoint `FILE`")
	flags.StringArrayVar(&options.Allow, "allow", nil, "let the steps of this `URN` pass; * stands for any text")
	flags.BoolVar(&options.Disposable, "disposable", false, "the previewed stack is disposable")
	explain := flags.Bool("explain", false, "show the input, the rules that ran and what they printed, on standard error")
	command.MarkFlagsMutuallyExclusive("old", "delete")

	command.RunE = func(command *cobra.Command, paths []string) (err error) {
		if options.Paths = paths; len(paths) == 0 {
			return errors.New("name a file or a folder to check, or - for standard input")
		}
		if options.Sources, err = policy.sources(); err != nil {
			return err
		}
		options.MaxExceptionDuration = policy.maxExceptionDuration
		if *explain {
			options.Explain = command.ErrOrStderr()
		}
		outcome, err := check.Run(command.Context(), options)
		if err != nil {
			return err
		}
		return writeReport(command, format, outcome)
	}
	return command
}
