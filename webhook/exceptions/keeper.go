package exceptions

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

// keepExpired leaves time to see why something that passed a moment ago no longer does.
const keepExpired = 10 * time.Minute

// Keeper confirms Exceptions once they are in the cache, counts them, and deletes expired ones.
// Every replica runs one: what they write is the same.
type Keeper struct {
	Facts  inventory.Facts
	Client client.Client
	// Engine gives the Exceptions from files; nil until it has loaded.
	Engine func() *engine.Engine
	Open   prometheus.Gauge

	changed atomic.Bool
}

// Changed says that an Exception has changed.
func (k *Keeper) Changed() { k.changed.Store(true) }

// Start runs until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	var due time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if k.Engine() == nil || !k.changed.Swap(false) && time.Now().Before(due) {
			return
		}
		if err := k.tend(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("cannot keep Exceptions up to date", "error", err)
		}
		due = time.Now().Add(5 * time.Second)
	}, 100*time.Millisecond)
	return nil
}

func (k *Keeper) tend(ctx context.Context) error {
	objects, err := k.Facts.Find(ctx, inventory.Query{Resource: engine.ExceptionResource})
	if err != nil {
		return err
	}
	now, open := time.Now(), 0
	for _, exception := range k.Engine().Exceptions() {
		if exception.Open(now) {
			open++
		}
	}
	var problems []error
	for _, object := range objects {
		exception := &v1alpha1.Exception{}
		err := json.Unmarshal(document.Encode(object.Term()), exception)
		if exception.Open(now) {
			open++
		}
		switch {
		case err != nil:
		case !exception.Open(now.Add(-keepExpired)):
			// The precondition spares one that was extended a moment ago.
			err = k.Client.Delete(ctx, exception, client.Preconditions{ResourceVersion: &exception.ResourceVersion})
		case exception.Status.ObservedGeneration != exception.Generation:
			seen := exception.DeepCopy()
			seen.Status.ObservedGeneration = exception.Generation
			err = k.Client.Status().Patch(ctx, seen, client.MergeFromWithOptions(exception, client.MergeFromWithOptimisticLock{}))
		}
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			problems = append(problems, err)
		}
	}
	k.Open.Set(float64(open))
	return errors.Join(problems...)
}
