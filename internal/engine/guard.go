package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// guard cuts off a rule that runs too long or holds too much memory. OPA asks it between steps.
// Most requests end before its first look, and pay only for setting a timer, if any rule runs at all.
type guard struct {
	due atomic.Bool // time for a look

	timer *time.Timer

	// Only the goroutine that evaluates touches these.
	ended     func() error
	maxTime   time.Duration
	maxMemory uint64
	since     time.Time // of the first look at this rule
	heap      heap      // at that look
	cause     error
}

const lookEvery = 10 * time.Millisecond

func (g *guard) start(ctx context.Context, maxTime time.Duration, maxMemory uint64) {
	g.ended, g.maxTime, g.maxMemory = ctx.Err, maxTime, maxMemory
}

func (g *guard) stop() {
	if g.timer != nil {
		g.timer.Stop()
	}
}

// nextRule grants the limits afresh.
func (g *guard) nextRule() {
	g.since, g.cause = time.Time{}, nil
	if g.timer == nil {
		g.timer = time.AfterFunc(lookEvery, func() { g.due.Store(true) })
	}
}

// excuse does not count what wait takes: the request's own deadline bounds the reading of facts.
func (g *guard) excuse(wait func()) {
	if g.since.IsZero() {
		wait()
		return
	}
	began, before := time.Now(), readHeap()
	wait()
	growth := readHeap().since(before)
	g.since, g.heap = g.since.Add(time.Since(began)), heap{g.heap.live + growth.live, g.heap.allocated + growth.allocated}
}

func (g *guard) reason() error { return g.cause }

// Cancel implements topdown.Cancel.
func (g *guard) Cancel() { g.cause = errors.New("it was cancelled") }

// Cancelled implements topdown.Cancel.
func (g *guard) Cancelled() bool {
	if g.cause == nil && g.due.Load() {
		g.look()
	}
	return g.cause != nil
}

func (g *guard) look() {
	if g.ended() != nil {
		g.cause = errors.New("the request ran out of time")
		return
	}
	g.due.Store(false)
	g.timer.Reset(lookEvery)
	now := readHeap()
	switch growth := now.since(g.heap); {
	case g.since.IsZero():
		g.since, g.heap = time.Now(), now
	case time.Since(g.since) > g.maxTime:
		g.cause = fmt.Errorf("it ran longer than the limit of %s", g.maxTime)
	case min(growth.live, growth.allocated) > g.maxMemory:
		g.cause = fmt.Errorf("it took more memory than the limit of %d MiB", g.maxMemory>>20)
	}
}

// heap is the whole process's, in bytes. Only a collection counts what is live, and so may reveal
// growth from before a rule began: the rule can have taken no more than was allocated since.
type heap struct{ live, allocated uint64 }

func readHeap() heap {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return heap{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
}

func (h heap) since(before heap) heap {
	return heap{h.live - min(h.live, before.live), h.allocated - before.allocated}
}
