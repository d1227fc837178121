package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/policyfile"
	"github.com/pulwark/pulwark/internal/report"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	options []string
}

func addChoice(command *cobra.Command, name, short, value, usage string, options ...string) *choice {
	flag := &choice{value, options}
	command.Flags().VarP(flag, name, short, usage+": "+strings.Join(options, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(options, cobra.ShellCompDirectiveNoFileComp)))
	return flag
}

func (c *choice) String() string { return c.value }

func (*choice) Type() string { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.options, value) {
		return fmt.Errorf("it is not one of %s", strings.Join(c.options, ", "))
	}
	c.value = value
	return nil
}

// policyFlags choose the rules and their settings.
type policyFlags struct {
	paths                []string
	profile              *choice
	maxExceptionDuration time.Duration
}

func addPolicyFlags(command *cobra.Command) *policyFlags {
	flags := &policyFlags{profile: addChoice(command, "profile", "", "", "the modes of the built-in rules", v1alpha1.Baseline, v1alpha1.Restricted)}
	command.Flags().StringArrayVar(&flags.paths, "policy", nil, "Rego, Policies, Exceptions, Gatekeeper constraints or a bundle: a file or a folder `PATH`")
	addMaxExceptionFlag(command, &flags.maxExceptionDuration)
	return flags
}

func (f *policyFlags) sources() ([]engine.Source, error) {
	set, err := policyfile.LoadWithin(f.paths, f.maxExceptionDuration)
	return f.withProfile(set.Sources), err
}

// withProfile lets --profile replace that of every Policy that applies everywhere.
func (f *policyFlags) withProfile(sources []engine.Source) []engine.Source {
	if f.profile.value == "" {
		return sources
	}
	for i, source := range sources {
		if source.Spec.NamespaceSelector == nil && source.Spec.Profile != "" {
			sources[i].Spec.Profile = f.profile.value
		}
	}
	// The name sorts last, so that it loses every tie.
	return append(sources, engine.Source{Name: "~profile", Spec: v1alpha1.PolicySpec{Profile: f.profile.value, Priority: math.MinInt32}})
}

func addMaxExceptionFlag(command *cobra.Command, into *time.Duration) {
	command.Flags().DurationVar(into, "max-exception-duration", v1alpha1.DefaultMaxExceptionDuration, "how far away an Exception's expiry may be")
}

func addOutputFlag(command *cobra.Command) *choice {
	return addChoice(command, "output", "o", "text", "the format", report.Formats...)
}

func writeReport(command *cobra.Command, format *choice, outcome report.Report) error {
	if err := report.Write(command.OutOrStdout(), format.value, outcome); err != nil {
		return err
	}
	if outcome.Denied() {
		return errDenied
	}
	return nil
}
