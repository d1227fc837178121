package webhook

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// garbageRoom is how far the heap may grow between collections under load. Rego makes much
	// garbage and keeps little, so with Go's default the collector would take a third of the time.
	garbageRoom = 64 << 20
	// busyBytes of allocation between two looks tell load from the background's trickle.
	busyBytes = 2 << 20
	lookEvery = 250 * time.Millisecond
	idleLooks = 12
)

// paceCollector trades memory for speed while the replica is busy, and gives the memory back when it is not.
func paceCollector(ctx context.Context) error {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var allocated uint64
	idle := 0
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(samples)
		since, live := samples[0].Value.Uint64()-allocated, max(samples[1].Value.Uint64(), 4<<20)
		allocated += since
		if idle++; since > busyBytes {
			idle = 0
			debug.SetGCPercent(int(max(garbageRoom*100/live, 100))) //nolint:gosec // It is at most 1600.
		} else if idle == idleLooks {
			debug.SetGCPercent(50)
			debug.FreeOSMemory()
		}
	}, lookEvery)
	return nil
}
