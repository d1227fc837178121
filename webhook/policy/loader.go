// Package policy keeps the engine in step with the policy files and the cluster's Policies.
package policy

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/facts"
	"github.com/pulwark/pulwark/webhook/metrics"
)

// Resource is how Policies are asked for as facts.
const Resource = "policies.pulwark.dev"

const (
	pollEvery   = 200 * time.Millisecond
	resyncEvery = 5 * time.Second // picks up CRDs as they come, and rights as they are granted
	// usersIndexWait is as long as a kind that cannot be listed holds up a load.
	usersIndexWait = 5 * time.Second
)

// Loader swaps in a new engine when a policy changes. Set the exported fields before Start.
type Loader struct {
	Files   *Files
	Facts   *facts.Cache
	Client  client.Client
	Metrics *metrics.Metrics
	// Swapped is called after each swap.
	Swapped func()

	engine  atomic.Pointer[engine.Engine]
	changed atomic.Bool
	loaded  string           // identifies the Policies in the engine
	errors  map[string]error // by Policy
	advised map[string]bool  // the warnings that have been logged
}

// Engine returns the engine in force, or nil until the rules and their facts have loaded.
func (l *Loader) Engine() *engine.Engine { return l.engine.Load() }

// Changed says that a Policy has changed.
func (l *Loader) Changed() { l.changed.Store(true) }

// Start loads, and reloads until ctx ends.
func (l *Loader) Start(ctx context.Context) error {
	var due time.Time
	failing := false
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if l.reloadFiles(); !l.changed.Swap(false) && time.Now().Before(due) {
			return
		}
		err := l.sync(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("cannot load the cluster's Policies and facts yet", "error", err)
		}
		if due, failing = time.Now().Add(resyncEvery), err != nil; failing {
			l.Changed()
		}
	}, pollEvery)
	return nil
}

func (l *Loader) reloadFiles() {
	switch changed, err := l.Files.Reload(); {
	case err != nil:
		slog.Error("the policy files do not load; the last ones that did stay in force", "error", err)
		l.Metrics.PolicyLoads.WithLabelValues("error").Inc()
		l.Changed()
	case changed:
		l.loaded = ""
		l.Changed()
	}
}

func (l *Loader) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	policies, err := Stored(ctx, l.Facts, false)
	if err != nil {
		return err
	}
	next, version := l.Engine(), versionOf(policies)
	if version != l.loaded {
		if next, l.errors, err = Build(l.Files.Sources(), policies); err != nil {
			return err
		}
	}
	if err := l.loadFacts(ctx, next); err != nil {
		return err
	}
	if version != l.loaded {
		l.swap(next, version)
	}
	broken := len(l.errors)
	if l.Files.Broken() {
		broken++
	}
	l.Metrics.BrokenPolicies.Set(float64(broken))
	return l.report(ctx, next, policies)
}

// loadFacts builds each index before its rule is in force. A user's that cannot be built fails only that rule.
func (l *Loader) loadFacts(ctx context.Context, next *engine.Engine) error {
	if err := l.Facts.Load(ctx, "namespaces", "workspaces.auto.pulumi.com", engine.ExceptionResource); err != nil {
		return err
	}
	var users sync.WaitGroup
	defer users.Wait()
	for _, rule := range next.Rules() {
		index := rule.StoredIndex()
		if index == nil {
			continue
		}
		query := inventory.Query{Resource: index.Resource, Index: index}
		if rule.BuiltIn() {
			if _, err := l.Facts.Find(ctx, query); err != nil {
				return err
			}
		} else if next != l.Engine() {
			users.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, usersIndexWait)
				defer cancel()
				_, _ = l.Facts.Find(ctx, query)
			})
		}
	}
	return nil
}

func (l *Loader) swap(next *engine.Engine, version string) {
	l.engine.Store(next)
	l.loaded = version
	result := "ok"
	for name, err := range l.errors {
		result = "error"
		slog.Error("a Policy does not load", "policy", name, "error", err)
	}
	for _, rule := range next.Rules() {
		l.Metrics.RuleErrors.WithLabelValues(rule.ID)
	}
	l.Metrics.PolicyLoads.WithLabelValues(result).Inc()
	slog.Info("rules loaded", "rules", len(next.Rules()))
	l.Swapped()
}
