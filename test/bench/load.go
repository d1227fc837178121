package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
)

// A tally is what one server did with one review, over one round or more.
type tally struct {
	rates     []float64 // requests a second, one for each round
	latencies []time.Duration
	cpu       time.Duration
}

// load adds a round: each connection sends its next request as soon as it has an answer.
func (t *tally) load(ctx context.Context, s *server, r review, connections int, duration time.Duration) error {
	open := make([]*connection, connections)
	for i := range open {
		c, err := connect(ctx, s, r)
		if err != nil {
			return err
		}
		defer c.Close()
		open[i] = c
	}
	cpuBefore, err := cpuTime(s.PID())
	if err != nil {
		return err
	}

	var senders sync.WaitGroup
	latencies, problems := make([][]time.Duration, connections), make([]error, connections)
	began := time.Now()
	for i, c := range open {
		senders.Go(func() { latencies[i], problems[i] = c.repeat(began.Add(duration)) })
	}
	senders.Wait()
	elapsed := time.Since(began)
	if err := cmp.Or(problems...); err != nil {
		return fmt.Errorf("%s, %s: %w", s.name, r.name, err)
	}

	cpuAfter, err := cpuTime(s.PID())
	round := slices.Concat(latencies...)
	t.rates = append(t.rates, float64(len(round))/elapsed.Seconds())
	t.latencies = append(t.latencies, round...)
	t.cpu += cpuAfter - cpuBefore
	return err
}

// warmUp loads the server as a round would, and keeps no figures.
func warmUp(ctx context.Context, s *server, r review, connections int, round time.Duration) error {
	return new(tally).load(ctx, s, r, connections, round/4)
}

func (t *tally) rate() float64           { return median(t.rates) }
func (t *tally) p50() time.Duration      { return median(t.latencies) }
func (t *tally) p99() time.Duration      { return quantile(t.latencies, 0.99) }
func (t *tally) cpuEach() time.Duration  { return t.cpu / time.Duration(len(t.latencies)) }
func median[T cmp.Ordered](values []T) T { return quantile(values, 0.5) }

// spread is the distance between the best round and the worst, as a share of the median.
func (t *tally) spread() float64 { return (slices.Max(t.rates) - slices.Min(t.rates)) / t.rate() }

// quantile is by nearest rank.
func quantile[T cmp.Ordered](values []T, q float64) T {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(q*float64(len(values))))-1]
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}

func ratio[T ~int64 | ~float64](a, b T) float64 { return float64(a) / float64(b) }
