package cluster

import (
	"context"
	"sync"
	"testing"
)

// Shared is a control plane with the chart installed, for the tests of one package to share, a namespace each.
// It starts when it is first used. TestMain stops it.
type Shared struct {
	Release Release

	once    sync.Once
	cluster *Cluster
	webhook *Webhook
	err     error
}

// Get returns the cluster and its webhook.
func (s *Shared) Get(t testing.TB) (*Cluster, *Webhook) {
	t.Helper()
	s.once.Do(func() {
		if s.cluster, s.err = Start(context.Background(), Options{}); s.err == nil {
			s.webhook, s.err = s.cluster.Install(context.Background(), s.Release)
		}
	})
	Must(t, s.err)
	s.webhook.showErrorsOnFailure(t)
	return s.cluster, s.webhook
}

// Enter makes the test parallel, and returns the cluster and its admin, in a new namespace with the given labels.
func (s *Shared) Enter(t *testing.T, labels ...string) (*Cluster, *User) {
	t.Helper()
	t.Parallel()
	c, _ := s.Get(t)
	return c, c.Admin.In(c.Namespace(t, labels...))
}

// Stop stops the cluster if it started.
func (s *Shared) Stop() {
	if s.cluster != nil {
		s.cluster.Stop()
	}
}
