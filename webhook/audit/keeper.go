package audit

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/facts"
)

const (
	// lookEvery also gathers a burst of changes into one audit.
	lookEvery = time.Second
	// An audit has one worker, and then rests this many times as long as it took: a tenth of a core.
	restFactor = 9
	// Waiting for a slow API server earns only this much rest, or one stall would leave reports stale for long.
	restForWaiting   = 30 * time.Second
	retryWithin      = 30 * time.Second
	lookForCRDsEvery = 5 * time.Second
	longestAudit     = 10 * time.Minute
)

// Keeper audits on the leader, and keeps the reports and gauges up to date. Set the exported fields before Start.
type Keeper struct {
	Cluster *Cluster
	Install Install
	// Interval is the time between audits when nothing changes; zero switches them off.
	Interval time.Duration
	// Engine gives the engine in force, or nil until it has loaded.
	Engine   func() *engine.Engine
	Cache    *facts.Cache
	Registry prometheus.Registerer

	changed atomic.Bool
	gauges  *gauges

	// Only the leader's work touches these.
	kinds       []facts.Resource // of reports
	gaps        []string         // as last logged
	lastSuccess int64
}

// Changed says that an audit might now find something else.
func (k *Keeper) Changed() { k.changed.Store(true) }

// Start runs until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	if k.Interval <= 0 {
		return nil
	}
	k.gauges = newGauges()
	if err := k.Registry.Register(k.gauges); err != nil {
		return err
	}
	// A replica that cannot load its rules must leave the Lease to one that can.
	if wait.PollUntilContextCancel(ctx, lookEvery/10, true, func(context.Context) (bool, error) { return k.Engine() != nil, nil }) != nil {
		return nil
	}
	return k.Cluster.whileLeading(ctx, k.Install, k.lead)
}

func (k *Keeper) lead(ctx context.Context) {
	defer k.gauges.clear()
	var due, rested, lookedForCRDs time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		began := time.Now()
		if began.Before(rested) {
			return
		}
		if began.Sub(lookedForCRDs) > lookForCRDsEvery {
			k.lookForCRDs(ctx)
			lookedForCRDs = began
		}
		if !k.changed.Swap(false) && began.Before(due) {
			return
		}
		judging, err := k.audit(ctx)
		rested = time.Now().Add(min(restFactor*time.Since(began), restFactor*judging+restForWaiting))
		if due = began.Add(k.Interval); err != nil && ctx.Err() == nil {
			slog.Warn("the audit failed and will run again", "error", err)
			due = time.Now().Add(min(k.Interval, retryWithin))
		}
	}, lookEvery)
}

func (k *Keeper) lookForCRDs(ctx context.Context) {
	if kinds, err := k.Cluster.reportKinds(ctx); err == nil && !slices.Equal(kinds, k.kinds) {
		k.kinds = kinds
		k.Changed()
	}
}

func (k *Keeper) audit(ctx context.Context) (judging time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestAudit)
	defer cancel()
	auditor := Auditor{Cluster: k.Cluster, Engine: k.Engine(), Install: k.Install, Home: k.Install.Namespace, Workers: 1}
	auditor.Watched = func(resource facts.Resource) *inventory.Store {
		if k.Engine() != auditor.Engine { // two engines would rebuild each other's indexes in admission's stores
			return nil
		}
		return k.Cache.Watched(resource)
	}
	outcome, err := auditor.Run(ctx)
	if err != nil {
		return 0, err
	}
	if len(outcome.Gaps) > 0 && !slices.Equal(outcome.Gaps, k.gaps) {
		slog.Warn("the audit is incomplete", "reasons", outcome.Gaps)
	}
	k.gaps, err = outcome.Gaps, outcome.unlisted
	for _, kind := range k.kinds {
		err = errors.Join(err, k.Cluster.publish(ctx, kind, k.Install.Name, outcome))
	}
	if err == nil {
		k.lastSuccess = time.Now().Unix()
	}
	k.gauges.set(outcome, k.lastSuccess)
	return outcome.judging, err
}
