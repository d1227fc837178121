package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/pulwark/pulwark/test/cluster"
)

// doors measures Pulwark alone, with all its default rules.
type doors struct {
	*rig

	options         cluster.Options
	rounds, objects int
	duration        time.Duration
	rows            [][]string
}

type part struct {
	name    string
	measure func(*doors, context.Context) error
}

// Those that leave objects behind come last.
var parts = []part{
	{"latency", (*doors).latency},
	{"mutation", (*doors).mutation},
	{"size", (*doors).size},
	{"reload", (*doors).reload},
	{"start", (*doors).start},
	{"check", (*doors).check},
	{"test", (*doors).test},
	{"writes", (*doors).writes},
	{"pulumi", (*doors).pulumiUp},
	{"namespace", (*doors).namespaceDelete},
	{"scale", (*doors).scale},
}

func measureDoors(ctx context.Context, options cluster.Options, args []string) error {
	d := doors{options: options}
	flags := flag.NewFlagSet("bench doors", flag.ExitOnError)
	flags.IntVar(&d.rounds, "rounds", 3, "how often each thing is measured")
	flags.IntVar(&d.objects, "objects", 10_000, "how many Stacks and claims the parts check and scale use")
	flags.DurationVar(&d.duration, "duration", time.Second, "how long a request is repeated in one round")
	partNames := flags.String("parts", "", "the parts to run, with commas (default all)")
	if err := parseFlags(flags, args); err != nil {
		return err
	}
	if d.rounds < 1 || d.objects < fewObjects {
		return fmt.Errorf("-rounds must be at least 1, and -objects at least %d", fewObjects)
	}
	chosen, err := choose(parts, func(p part) string { return p.name }, *partNames)
	if err != nil {
		return err
	}
	if d.rig, err = startRig(ctx, options, ""); err != nil {
		return err
	}
	defer func() { d.Stop() }()

	// A part that fails does not cost the figures of the others.
	var problems []error
	for _, p := range chosen {
		options.Progress("Measuring " + p.name)
		if err := p.measure(&d, ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", p.name, err))
		}
	}
	fmt.Printf("\n%s. %d rounds.\n", hardware(), d.rounds)
	header(os.Stdout, "What", "Measured", "Target")
	for _, cells := range d.rows {
		row(os.Stdout, cells...)
	}
	return errors.Join(problems...)
}

func (d *doors) report(what, measured, target string) {
	d.rows = append(d.rows, []string{what, measured, target})
}

// timed returns the median time of an action over the rounds.
func (d *doors) timed(action func() error) (time.Duration, error) {
	return medianTime(d.rounds, action)
}

func medianTime(count int, action func() error) (time.Duration, error) {
	durations := make([]time.Duration, count)
	for i := range durations {
		began := time.Now()
		if err := action(); err != nil {
			return 0, err
		}
		durations[i] = time.Since(began)
	}
	return median(durations), nil
}

// poll waits for a condition. Unlike [cluster.Wait] it never backs off, which would add to the time that is measured.
func poll(ctx context.Context, condition func() error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := condition()
		if err == nil || idle(ctx, 5*time.Millisecond) != nil {
			return err
		}
	}
}
