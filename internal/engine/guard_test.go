package engine

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestARuleIsBlamedOnlyForMemoryTakenWhileItRuns(t *testing.T) {
	const limit = 16 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	earlier := make([]byte, 2*limit) // no collection has counted it yet

	var g guard
	g.start(t.Context(), time.Hour, limit)
	defer g.stop()
	g.nextRule()
	g.look()
	runtime.GC()
	if g.look(); g.reason() != nil {
		t.Errorf("for what was there before: %v", g.reason())
	}

	own := make([]byte, 2*limit)
	runtime.GC()
	if g.look(); g.reason() == nil {
		t.Error("it may take twice its limit")
	}
	runtime.KeepAlive([][]byte{earlier, own})
}
