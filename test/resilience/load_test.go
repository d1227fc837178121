package resilience

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
)

const (
	loadWorkers = 3
	loadPace    = 40 * time.Millisecond
	// steadyRounds in a row without a failure count as health.
	steadyRounds = 20
)

// A load sends harmless and forbidden requests for as long as its test runs. It fails the test if a
// forbidden one is ever admitted.
type load struct {
	t     *testing.T
	admin *cluster.User

	mutex    sync.Mutex
	streak   int
	failures []error
}

func startLoad(t *testing.T, c *cluster.Cluster) *load {
	t.Helper()
	l := &load{t: t, admin: c.Admin.In(c.Namespace(t))}
	l.admin.Apply(stack("armed", l.admin.Namespace, armed)).OK(t)
	var workers sync.WaitGroup
	for range loadWorkers {
		workers.Go(func() { l.work(t.Context()) })
	}
	t.Cleanup(workers.Wait)
	l.awaitSteady()
	return l
}

func (l *load) work(ctx context.Context) {
	for pace := time.Tick(loadPace); ctx.Err() == nil; <-pace {
		err := errors.Join(
			l.admin.Apply(stack("harmless", "harmless", ""), client.DryRunAll).Err(),
			l.forbid(l.admin.Apply(stack("leaky", "leaky", leaky)), "secret-ref"),
			l.forbid(l.admin.Delete("stack/armed"), "stack-destroy"),
		)
		l.mutex.Lock()
		if l.streak++; err != nil {
			l.streak, l.failures = 0, append(l.failures, err)
		}
		l.mutex.Unlock()
	}
}

func (l *load) forbid(result cluster.Result, rule string) error {
	if result.Cause == nil {
		l.t.Errorf("a forbidden request was admitted: %s", result.What)
	}
	return result.RefusedBy(rule)
}

// awaitSteady waits until, from now on, a run of requests has got the right answers.
func (l *load) awaitSteady() {
	l.t.Helper()
	l.mutex.Lock()
	l.streak = 0
	l.mutex.Unlock()
	cluster.Eventually(l.t, func() error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if l.streak < steadyRounds {
			return errors.Join(errors.New("the load is not steady"), errors.Join(l.failures[max(0, len(l.failures)-1):]...))
		}
		return nil
	})
	l.admin.Intact(l.t, "stack/armed")
}

// awaitFailure waits until the fault is felt.
func (l *load) awaitFailure() {
	l.t.Helper()
	cluster.Eventually(l.t, func() error {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if len(l.failures) == 0 {
			return errors.New("no request has failed")
		}
		return nil
	})
}

// mustNeverHaveFailed checks that every request so far got the answer that it would in good health.
func (l *load) mustNeverHaveFailed() {
	l.t.Helper()
	l.awaitSteady()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.failures) > 0 {
		l.t.Fatalf("%d rounds of requests failed, the first with: %v", len(l.failures), l.failures[0])
	}
}
