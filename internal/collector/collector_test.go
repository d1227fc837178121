package collector

import (
	"context"
	"runtime"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func TestACommandsHeapMayGrowLessTheMoreItKeeps(t *testing.T) {
	percent := func() uint64 { return read("/gc/gogc:percent") }
	PaceCommand()
	if got := percent(); got < 1000 {
		t.Errorf("a small heap may grow by only %d%%", got)
	}
	kept := make([]byte, commandHeap)
	if err := wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		runtime.GC()
		return percent() <= 200, nil
	}); err != nil {
		t.Errorf("a large heap may grow by %d%%", percent())
	}
	runtime.KeepAlive(kept)
}
