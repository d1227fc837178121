// Command demo installs Pulwark on a local control plane, shows it at work on examples/, and cleans up.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pulwark/pulwark/test/cluster"
)

func main() {
	cluster.Main(func(ctx context.Context, options cluster.Options) error { return run(ctx, options, os.Stdout) })
}

func run(ctx context.Context, options cluster.Options, out io.Writer) error {
	c, err := cluster.Start(ctx, options)
	if err != nil {
		return err
	}
	defer c.Stop()
	if _, err := c.Install(ctx, cluster.Release{}); err != nil {
		return err
	}
	var previous cluster.Result
	for _, step := range tour {
		if step.title != "" {
			fmt.Fprintf(out, "\n== %s\n", step.title)
		}
		if step.command == asPrinted {
			step.command = strings.Join(previous.PrintedCommands(), " && ")
		}
		fmt.Fprintf(out, "$ %s\n", step.command)
		previous = c.Admin.Shell(step.command)
		fmt.Fprint(out, previous.Stderr, previous.Stdout)
		if err := step.verify(previous); err != nil {
			return err
		}
	}
	fmt.Fprintln(out, "\nThat is the tour. For a cluster like this one to try things on, run: make sandbox")
	return nil
}
