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

// The servers, in the order of the tables.
const (
	pulwark = iota
	gatekeeper
	opa
	floor
	serverCount
)

var serverNames = [serverCount]string{"Pulwark", "Gatekeeper", "OPA", "Floor"}

// A comparison is one run of all the servers.
type comparison struct {
	rounds, connections int
	duration, settle    time.Duration

	set          ruleSet
	cases        []comparedCase
	idle, loaded [serverCount]memory
}

type comparedCase struct {
	review

	tallies [serverCount]tally
}

func compare(ctx context.Context, options cluster.Options, args []string) error {
	var c comparison
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&c.rounds, "rounds", 5, "how often each server gets each case")
	flags.IntVar(&c.connections, "connections", 8, "how many requests are in flight")
	flags.DurationVar(&c.duration, "duration", 1500*time.Millisecond, "how long a server gets a case in one round")
	flags.DurationVar(&c.settle, "settle", 10*time.Second, "how long the servers rest before their idle memory is read")
	caseNames := flags.String("cases", "", "the cases to run, with commas (default all)")
	jsonPath := flags.String("json", "bin/bench.json", "where to write requests a second, from the top of the checkout")
	chartPath := flags.String("chart", "", "where to write a chart, such as docs/performance.svg")
	if err := parseFlags(flags, args); err != nil {
		return err
	}
	if c.rounds < 1 || c.connections < 1 {
		return errors.New("-rounds and -connections must be at least 1")
	}
	reviews, err := choose(comparedReviews(), func(r review) string { return r.name }, *caseNames)
	if err != nil {
		return err
	}
	for _, r := range reviews {
		c.cases = append(c.cases, comparedCase{review: r})
	}
	if c.set, err = readRules(); err != nil {
		return err
	}
	if err := c.run(ctx, options); err != nil {
		return err
	}

	c.print(os.Stdout)
	if err := writeFile(*jsonPath, c.json()); err != nil || *chartPath == "" {
		return err
	}
	return writeFile(*chartPath, c.chart())
}

func (c *comparison) run(ctx context.Context, options cluster.Options) error {
	if _, err := cluster.Tools(ctx, "gatekeeper", "opa"); err != nil {
		return err
	}
	rig, err := startRig(ctx, options, c.set.chartValues())
	if err != nil {
		return err
	}
	defer rig.Stop()
	options.Progress("Starting the peers, and checking that they agree with Pulwark")
	servers, err := rig.startServers(ctx, c.set)
	if err != nil {
		return err
	}
	options.Progress("Resting, to read idle memory")
	if err := idle(ctx, c.settle); err != nil {
		return err
	}
	if c.idle, err = memories(servers); err != nil {
		return err
	}
	options.Progress("Warming up")
	for _, cc := range c.cases {
		for _, peer := range []int{gatekeeper, opa} {
			if err := agree(ctx, servers[pulwark], servers[peer], cc.review); err != nil {
				return err
			}
		}
	}
	if err := c.eachTurn(servers, 0, func(_ *tally, s *server, r review) error { return warmUp(ctx, s, r, c.connections, c.duration) }); err != nil {
		return err
	}
	for round := range c.rounds {
		options.Progress(fmt.Sprintf("Round %d of %d", round+1, c.rounds))
		if err := c.eachTurn(servers, round, func(t *tally, s *server, r review) error { return t.load(ctx, s, r, c.connections, c.duration) }); err != nil {
			return err
		}
	}
	c.loaded, err = memories(servers)
	return err
}

// eachTurn gives each case to each server. Each round starts with another server.
func (c *comparison) eachTurn(servers [serverCount]*server, round int, take func(*tally, *server, review) error) error {
	for i := range c.cases {
		for turn := range serverCount {
			which, r := (round+turn)%serverCount, c.cases[i].review
			if which == floor {
				r.deniedBy = ""
			}
			if err := take(&c.cases[i].tallies[which], servers[which], r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rig) startServers(ctx context.Context, set ruleSet) (servers [serverCount]*server, err error) {
	servers[pulwark] = r.pulwark("validate")
	if servers[floor], err = r.startFloor(ctx); err != nil {
		return servers, err
	}
	if servers[opa], err = r.startOPA(ctx, set); err != nil {
		return servers, err
	}
	if servers[gatekeeper], err = r.startGatekeeper(ctx, set); err != nil {
		return servers, err
	}
	// Gatekeeper allows everything until it has its rules, so this is also the wait for that.
	for _, peer := range []*server{servers[opa], servers[gatekeeper]} {
		if err := peer.Await(ctx, func() error { return agree(ctx, servers[pulwark], peer, witnesses()...) }); err != nil {
			return servers, err
		}
	}
	return servers, nil
}

func memories(servers [serverCount]*server) (all [serverCount]memory, err error) {
	for i, s := range servers {
		if all[i], err = memoryOf(s.PID()); err != nil {
			break
		}
	}
	return all, err
}
