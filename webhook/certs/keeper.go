// Package certs keeps the webhook's serving certificate, and keeps the API server trusting it.
//
// The Secret holds the certificate that every replica should serve. When it changes, each replica
// adds the new authority to the hooks beside the old one, lets the API servers catch up, switches,
// and later removes the old authority. Replicas need no leader: every write is conditional on what
// was read, so one wins and the others follow it.
package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// interval is the pause between passes. Three reads by name need no right to list, and no watch can be lost.
	interval = 2 * time.Second
	// passTimeout keeps a dead connection from holding up the next pass.
	passTimeout = 10 * time.Second
	// settle is how long every API server gets to learn of a new authority before we depend on it.
	settle = 5 * time.Second
	// overlap is how long the other replicas get to switch before the old authority goes.
	overlap = 5 * time.Minute

	fieldManager = "pulwark"
)

var errNoCertificate = errors.New("no serving certificate yet")

// Options name the objects that a Keeper looks after.
type Options struct {
	// Namespace holds the Service and the Secret.
	Namespace string
	// Name names the Service and both webhook configurations.
	Name string
	// Secret holds tls.crt, tls.key and ca.crt.
	Secret string
	// SelfManaged makes the Keeper issue and renew the certificate. Otherwise it only reads the Secret.
	SelfManaged bool
}

// Keeper supplies one replica's certificate.
type Keeper struct {
	client  kubernetes.Interface
	options Options
	host    string
	status  atomic.Pointer[status]

	// Only the goroutine of Start touches these.
	serving      *credential
	servingSince time.Time
	next         *credential // in the Secret and trusted by the hooks, but not yet served
	nextSince    time.Time
}

// status is what a pass leaves for other goroutines.
type status struct {
	serving  *credential
	notReady error
}

// New returns a Keeper that has no certificate until it is started.
func New(client kubernetes.Interface, options Options) *Keeper {
	keeper := &Keeper{client: client, options: options, host: options.Name + "." + options.Namespace + ".svc"}
	keeper.status.Store(&status{notReady: errNoCertificate})
	return keeper
}

// NeedLeaderElection is false: every replica serves.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start keeps the certificate until ctx ends. A pass that fails is logged and tried again.
func (k *Keeper) Start(ctx context.Context) error {
	var logged string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		bounded, cancel := context.WithTimeout(ctx, passTimeout)
		defer cancel()
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return k.pass(bounded) })
		if err == nil {
			logged = ""
			return
		}
		if k.serving == nil {
			k.status.Store(&status{notReady: fmt.Errorf("%w: %w", errNoCertificate, err)})
		}
		if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			log.FromContext(ctx).Error(err, "cannot keep the serving certificate")
		}
	}, interval)
	return nil
}

// GetCertificate is for tls.Config.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	current := k.status.Load()
	if current.serving == nil {
		return nil, current.notReady
	}
	return &current.serving.pair, nil
}

// Ready says why the API server would not accept this replica's certificate, if it would not.
// While the API server cannot be reached, the last answer stands.
func (k *Keeper) Ready() error { return k.status.Load().notReady }

// Expiry is when the certificate being served ends, or the zero time if there is none.
func (k *Keeper) Expiry() time.Time {
	if serving := k.status.Load().serving; serving != nil {
		return serving.pair.Leaf.NotAfter
	}
	return time.Time{}
}

func (k *Keeper) pass(ctx context.Context) error {
	// Hooks are read before the Secret. The other way round, a replica that had just missed a new
	// certificate would take its authority for a stale one and remove it.
	hooks, err := readHooks(ctx, k.client, k.options.Name)
	if err != nil {
		return err
	}
	wanted, secretErr := k.wanted(ctx)
	if secretErr != nil {
		if k.serving == nil || apierrors.IsConflict(secretErr) {
			return secretErr
		}
		wanted = k.serving
	}

	prune := secretErr == nil && wanted.same(k.serving) && time.Since(k.servingSince) >= overlap
	injectErr := hooks.inject(ctx, k.authorities(wanted), prune)
	if apierrors.IsConflict(injectErr) {
		return injectErr
	}

	if k.shouldSwitch(wanted, hooks) {
		k.serving, k.servingSince, k.next = wanted, time.Now(), nil
		log.FromContext(ctx).Info("serving a new certificate", "expires", wanted.pair.Leaf.NotAfter)
	} else if wanted.same(k.serving) {
		k.serving = wanted // ca.crt may have changed on its own
	}
	distrust := hooks.verify(k.serving, k.host)
	k.status.Store(&status{serving: k.serving, notReady: distrust})
	return errors.Join(secretErr, injectErr, distrust)
}

// authorities are those that this replica needs the hooks to trust, now or soon.
func (k *Keeper) authorities(wanted *credential) []*x509.Certificate {
	if k.serving == nil || wanted.same(k.serving) {
		return wanted.authorities
	}
	return slices.Concat(k.serving.authorities, wanted.authorities)
}

// shouldSwitch holds a new certificate back until it has settled, unless there is nothing to lose.
func (k *Keeper) shouldSwitch(wanted *credential, hooks hooks) bool {
	switch {
	case k.serving == nil:
		return true
	case wanted.same(k.serving), hooks.verify(wanted, k.host) != nil:
		k.next = nil
		return false
	case hooks.verify(k.serving, k.host) != nil:
		return true
	case !wanted.same(k.next):
		k.next, k.nextSince = wanted, time.Now()
	}
	return time.Since(k.nextSince) >= settle
}
