// Package collector paces Go's garbage collector. Rego makes much garbage and keeps little, so with
// Go's default the collector would take a third of the time.
package collector

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// commandHeap is how large a command's heap may grow before a collection. A preview of ten
	// thousand steps fits, and is judged in a sixth less time for that.
	commandHeap = 192 << 20
	// serverRoom is how far a server's heap may grow between collections under load.
	serverRoom = 64 << 20
	// busyBytes of allocation between two looks tell load from the background's trickle.
	busyBytes = 2 << 20
	lookEvery = 250 * time.Millisecond
	idleLooks = 12

	liveBytes = "/gc/heap/live:bytes"
)

// PaceCommand trades memory for speed until the process ends.
func PaceCommand() {
	if live := read(liveBytes); live < commandHeap {
		leaveRoom(commandHeap - live)
	} else {
		leaveRoom(2 * live) // a large input stays live to the end, so marking it again frees little
	}
	runtime.AddCleanup(new(*byte), func(struct{}) { PaceCommand() }, struct{}{}) // after the next collection
}

// PaceServer trades memory for speed while the process is busy, and gives the memory back when it is not.
func PaceServer(ctx context.Context) error {
	var allocated uint64
	idle := 0
	wait.UntilWithContext(ctx, func(context.Context) {
		since := read("/gc/heap/allocs:bytes") - allocated
		allocated += since
		if idle++; since > busyBytes {
			idle = 0
			leaveRoom(serverRoom)
		} else if idle == idleLooks {
			debug.SetGCPercent(50)
			debug.FreeOSMemory()
		}
	}, lookEvery)
	return nil
}

// leaveRoom lets the heap grow by so many bytes, or double if that is more.
func leaveRoom(bytes uint64) {
	// The percentage is of these two, or of 4 MiB if that is more.
	base := max(read(liveBytes)+read("/gc/scan/globals:bytes"), 4<<20)
	debug.SetGCPercent(int(max(bytes*100/base, 100))) //nolint:gosec // It is at most a few thousand.
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
