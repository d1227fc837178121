package audit

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// whileLeading runs work whenever this replica holds the release's Lease, until ctx ends. Losing the
// Lease ends the work and nothing else: admission must outlive an outage of the API server.
func (c *Cluster) whileLeading(ctx context.Context, install Install, work func(context.Context)) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	var term sync.Mutex // the elector does not wait for the work of the last term
	config := leaderelection.LeaderElectionConfig{
		Name: install.Name,
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: install.Namespace, Name: install.Name},
			Client:     c.clients.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) {
				term.Lock()
				defer term.Unlock()
				work(ctx)
			},
			OnStoppedLeading: func() {},
		},
	}
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(config)
		if err != nil {
			return err
		}
		elector.Run(ctx)
	}
	return nil
}
