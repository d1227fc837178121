// Package parallel spreads work over the cores.
package parallel

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each calls do for every index below n, and stops at the first error. It keeps one goroutine for each
// core: OPA recurses deeply, and a goroutine for each piece would grow its stack anew.
func Each(n int, do func(i int) error) error {
	var (
		next  atomic.Int64
		group errgroup.Group
	)
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := do(i); err != nil {
					next.Store(int64(n))
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
