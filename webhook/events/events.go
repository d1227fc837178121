// Package events tells findings as Kubernetes Events, which is where Pulumi's users can see
// them: Pulumi discards admission warnings.
package events

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

// A namespace has its own allowance, so that one noisy tenant does not silence the rest.
const (
	perSecond, burst                   = 10, 300
	namespacePerSecond, namespaceBurst = 1, 100
	longestMessage                     = 1024
)

// Recorder writes Events off the request path, and drops what is past its rate.
type Recorder struct {
	client     typedcorev1.CoreV1Interface
	facts      inventory.Facts
	queue      chan event
	limiter    *rate.Limiter
	namespaces *lru.Cache
}

type event struct {
	object                 corev1.ObjectReference
	runNamespace, runStack string
	kind, reason, message  string
}

// New returns a recorder that looks up Stacks in facts.
func New(client typedcorev1.CoreV1Interface, facts inventory.Facts) *Recorder {
	return &Recorder{
		client: client, facts: facts, queue: make(chan event, burst),
		limiter: rate.NewLimiter(perSecond, burst), namespaces: lru.New(1024),
	}
}

// Record queues an Event for each finding and each use of an Exception. It never waits.
func (r *Recorder) Record(request engine.Request, verdict engine.Verdict) {
	if request.DryRun() {
		return
	}
	subject := request.Name()
	for _, finding := range slices.Concat(verdict.Findings, verdict.Excepted) {
		if !r.limiterOf(subject.Namespace).Allow() || !r.limiter.Allow() {
			return
		}
		e := describe(finding)
		namespace, stack := request.Run()
		// The request's strings are slices of its body, which must not be kept.
		e.runNamespace, e.runStack = strings.Clone(namespace), strings.Clone(stack)
		e.object = reference(request.Subject())
		e.object.Namespace, e.object.Name = strings.Clone(subject.Namespace), strings.Clone(subject.Name)
		select {
		case r.queue <- e:
		default:
		}
	}
}

func (r *Recorder) limiterOf(namespace string) *rate.Limiter {
	if known, ok := r.namespaces.Get(namespace); ok {
		return known.(*rate.Limiter)
	}
	limiter := rate.NewLimiter(namespacePerSecond, namespaceBurst)
	r.namespaces.Add(strings.Clone(namespace), limiter)
	return limiter
}

func describe(finding engine.Finding) event {
	e := event{kind: corev1.EventTypeWarning, message: finding.String()}
	switch {
	case finding.ExceptedBy != "":
		finding.Fix = "Exception " + finding.ExceptedBy + " let it pass"
		e = event{kind: corev1.EventTypeNormal, reason: "ExceptionUsed", message: finding.String()}
	case finding.Action == engine.Deny:
		e.reason = "PolicyDenied"
	case finding.Action == engine.Warn:
		e.reason = "PolicyWarning"
	default:
		e.reason = "PolicyAudit"
	}
	e.message = strings.Clone(strings.ToValidUTF8(e.message[:min(len(e.message), longestMessage)], ""))
	return e
}

func reference(object document.Object) corev1.ObjectReference {
	text := func(keys ...string) string { return strings.Clone(object.Text(keys...)) }
	return corev1.ObjectReference{
		APIVersion: text("apiVersion"), Kind: text("kind"),
		Namespace: text("metadata", "namespace"), Name: text("metadata", "name"), UID: types.UID(text("metadata", "uid")),
	}
}

// Start writes Events until ctx ends.
func (r *Recorder) Start(ctx context.Context) error {
	// Findings of different rules on one object must not be folded into one Event too soon.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		LRUCacheSize: 1024, MaxEvents: 25, BurstSize: 50, QPS: 1.0 / 30,
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: r.client.Events("")})
	recorder := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "pulwark"})
	for {
		select {
		case <-ctx.Done():
			return nil
		case e := <-r.queue:
			recorder.Event(&e.object, e.kind, e.reason, e.message)
			if stack, ok := r.stackOf(ctx, e); ok {
				recorder.Event(&stack, e.kind, e.reason, e.object.Kind+" "+strings.TrimPrefix(e.object.Namespace+"/"+e.object.Name, "/")+": "+e.message)
			}
		}
	}
}

// stackOf finds the Stack whose run caused an event.
func (r *Recorder) stackOf(ctx context.Context, e event) (corev1.ObjectReference, bool) {
	if e.runStack == "" {
		return corev1.ObjectReference{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	stacks, err := r.facts.Find(ctx, inventory.Query{Resource: "stacks.pulumi.com", Namespace: e.runNamespace, Name: e.runStack})
	if err != nil || len(stacks) == 0 {
		return corev1.ObjectReference{}, false
	}
	return reference(stacks[0]), true
}
