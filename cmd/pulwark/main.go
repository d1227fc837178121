// Command pulwark guards clusters where Pulumi runs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pulwark/pulwark/internal/collector"
	"github.com/pulwark/pulwark/internal/engine"
)

// The exit codes.
const (
	exitDenied      = 1
	exitCannotJudge = 2
)

// errDenied ends a command whose output has already said why.
var errDenied = errors.New("denied")

func main() {
	err := newRootCommand().ExecuteContext(context.Background())
	if errors.Is(err, errDenied) {
		os.Exit(exitDenied)
	} else if err != nil {
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(os.Stderr, "pulwark:", engine.Printable(strings.TrimSuffix(line, "\n")))
		}
		os.Exit(exitCannotJudge)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:              "pulwark",
		Short:            "An admission webhook and Rego policy engine for clusters where Pulumi runs",
		Version:          currentVersion(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { collector.PaceCommand() },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(
		newServeCommand(),
		newCheckCommand(),
		newAuditCommand(),
		newAllowCommand(),
		newProtectCommand(),
		newRulesCommand(),
		newNewCommand(),
		newTestCommand(),
		newVersionCommand(),
	)
	return root
}
