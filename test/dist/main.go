// Dist builds a release, and pushes its image. It needs Go and Helm, but no Docker and no base image.
//
//	dist build -source DIR -out DIR [-version 1.2.3] [-platforms linux/amd64,...]
//	dist push -from DIR -to REPOSITORY
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("dist", flag.ContinueOnError)
	switch {
	case len(args) > 0 && args[0] == "build":
		source := flags.String("source", ".", "the checkout")
		out := flags.String("out", "dist", "the folder for the release, which replaces any that is there")
		version := flags.String("version", "", "a semantic version (default: the chart's appVersion)")
		platforms := flags.String("platforms", allPlatforms, "OS/ARCH pairs, separated by commas or spaces")
		if err := flags.Parse(args[1:]); err != nil {
			return err
		}
		release, err := newRelease(*source, *out, *version, *platforms)
		if err != nil {
			return err
		}
		return release.build(ctx)
	case len(args) > 0 && args[0] == "push":
		from := flags.String("from", "dist", "the folder that holds the release")
		to := flags.String("to", "", "a repository, such as registry.example.com/pulwark")
		if err := flags.Parse(args[1:]); err != nil {
			return err
		}
		return push(ctx, *from, *to)
	}
	return errors.New("say build or push")
}
