package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/pulwark/pulwark/internal/check"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/webhook/protect"
)

func newProtectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "protect --state FILE",
		Short: "Label the live objects that a stack's state protects",
		Long: `Label the live objects that a stack's state protects, so that kubectl and other stacks cannot delete them.
Objects are matched by uid. Running it again changes nothing, and Pulumi sees no drift.`,
		Example: "  pulumi stack export | pulwark protect --state -",
		Args:    cobra.NoArgs,
	}
	cluster, flags := addClusterFlags(command), command.Flags()
	path := flags.String("state", "", "the stack's export or checkpoint `FILE`, or - for standard input")
	dryRun := flags.Bool("dry-run", false, "say what would change, and change nothing")
	prune := flags.Bool("prune", false, "lift the labels that this command set, where the state protects the object no more")
	cobra.CheckErr(command.MarkFlagRequired("state"))

	command.RunE = func(command *cobra.Command, _ []string) error {
		state, err := check.ReadState(*path)
		if err != nil {
			return err
		}
		config, err := cluster.config()
		if err != nil {
			return err
		}
		progress := &protectProgress{out: command.OutOrStdout(), counts: map[protect.Outcome]int{}}
		protector := protect.Protector{State: state, DryRun: *dryRun, Report: progress.report}
		if protector.Client, err = cluster.client(); err != nil {
			return err
		}
		err = protector.Label(command.Context())
		if err == nil && *prune {
			var kinds discovery.ServerResourcesInterface
			if kinds, err = discovery.NewDiscoveryClientForConfig(config); err == nil {
				err = protector.Prune(command.Context(), kinds)
			}
		}
		return errors.Join(err, progress.finish(*dryRun))
	}
	return command
}

// protectProgress prints a line for each object, and then the totals.
type protectProgress struct {
	out    io.Writer
	counts map[protect.Outcome]int
}

func (p *protectProgress) report(result protect.Result) {
	p.counts[result.Outcome]++
	line := fmt.Sprintf("%s: %s", result.Outcome, result.Subject)
	if result.Total > 0 {
		line = fmt.Sprintf("[%d/%d] %s", result.Done, result.Total, line)
	}
	if result.Why != "" {
		line += ": " + result.Why
	}
	fmt.Fprintln(p.out, engine.Printable(line))
}

func (p *protectProgress) finish(dryRun bool) error {
	totals := []string{fmt.Sprintf("%d %s", p.counts[protect.Labelled], protect.Labelled)}
	for _, outcome := range []protect.Outcome{protect.Unchanged, protect.Lifted, protect.Skipped, protect.NotFound, protect.Failed} {
		if n := p.counts[outcome]; n > 0 {
			totals = append(totals, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	line := strings.Join(totals, ", ")
	if dryRun {
		line += " (dry run: nothing changed)"
	}
	fmt.Fprintln(p.out, line)
	if p.counts[protect.Failed] > 0 {
		return errors.New("the cluster's labels do not match the state: see the lines that say failed")
	}
	return nil
}
