// Package admission answers the API server's AdmissionReviews.
package admission

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/limits"
	"github.com/pulwark/pulwark/webhook/metrics"
)

// Decision is a hook's answer.
type Decision struct {
	engine.Verdict

	Patch []document.Object
}

// Hook judges one request. An error refuses it.
type Hook func(context.Context, engine.Request) (Decision, error)

// Recorder is told of each verdict that has a finding, and must not wait.
type Recorder interface {
	Record(engine.Request, engine.Verdict)
}

// Server holds what the hooks of one replica share.
type Server struct {
	metrics  *metrics.Metrics
	events   Recorder
	log      *slog.Logger
	inFlight atomic.Int64
	room     *semaphore.Weighted // bytes of reviews being judged
	memory   *semaphore.Weighted // what they take once decoded
	draining atomic.Bool
}

// NewServer returns a server with no request in flight.
func NewServer(m *metrics.Metrics, events Recorder, log *slog.Logger) *Server {
	return &Server{
		metrics: m, events: events, log: log,
		room: semaphore.NewWeighted(limits.BytesInFlight), memory: semaphore.NewWeighted(limits.MemoryInFlight),
	}
}

// Drain closes each connection after its next answer, so that the API server has moved to
// another replica before this one stops.
func (s *Server) Drain() { s.draining.Store(true) }

// Handler serves a hook. It stands in for controller-runtime's, which reads a body three times.
func (s *Server) Handler(name string, hook Hook) http.Handler {
	duration := s.metrics.Duration.WithLabelValues(name)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		runtime.Gosched() // take turns: a connection that always has a request ready would keep its core
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		request, decision, err := s.decide(w, r, hook, began.Add(timeFor(r)))
		verdict := "allowed"
		if err != nil {
			verdict = "error"
			s.log.Error("a request could not be judged", "hook", name, "subject", request.Name().String(), "error", err)
		} else if decision.Denied() {
			verdict = "denied"
		}
		s.record(request, decision.Verdict, verdict)
		s.metrics.Requests.WithLabelValues(name, verdict).Inc()
		respond(w, request, decision, err)
		duration.Observe(time.Since(began).Seconds())
	})
}

// timeFor leaves a tenth of the API server's patience, so that it hears our reason and not a timeout.
func timeFor(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(strings.TrimPrefix(r.URL.RawQuery, "timeout="))
	if err != nil || timeout <= 0 || timeout > 30*time.Second {
		timeout = 10 * time.Second
	}
	return timeout - timeout/10
}

// leastWeight bounds how many small reviews are judged at once, so that a rule's time is its own.
const leastWeight = limits.BytesInFlight / 64

func (s *Server) decide(w http.ResponseWriter, r *http.Request, hook Hook, deadline time.Time) (request engine.Request, decision Decision, err error) {
	defer s.inFlight.Add(-1)
	if s.inFlight.Add(1) > limits.RequestsInFlight {
		return request, decision, refusal{http.StatusTooManyRequests, fmt.Errorf("more than %d requests are in flight", limits.RequestsInFlight)}
	}
	if r.Method != http.MethodPost {
		return request, decision, refusal{http.StatusMethodNotAllowed, errors.New("an AdmissionReview must be sent with POST")}
	}
	tooLarge := refusal{http.StatusRequestEntityTooLarge, limits.TooLarge("the review", limits.ReviewBytes)}
	size := r.ContentLength
	if size > limits.ReviewBytes {
		return request, decision, tooLarge
	} else if size < 0 {
		size = limits.ReviewBytes
	}

	ctx, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()
	if s.room.Acquire(ctx, max(size, leastWeight)) != nil {
		return request, decision, errWaited
	}
	defer s.room.Release(max(size, leastWeight))

	_ = http.NewResponseController(w).SetReadDeadline(deadline) // a sender that stalls must give up its room
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limits.ReviewBytes)); errors.As(err, new(*http.MaxBytesError)) {
		return request, decision, tooLarge
	} else if err != nil {
		return request, decision, err
	}
	footprint := min(document.Footprint(body.Bytes()), limits.MemoryInFlight)
	if s.memory.Acquire(ctx, footprint) != nil {
		return request, decision, errWaited
	}
	defer s.memory.Release(footprint)
	review, err := document.DecodeObject(body.Bytes())
	if err == nil {
		request, err = engine.ReadReview(review)
	}
	if err != nil {
		return request, decision, fmt.Errorf("the AdmissionReview is malformed: %w", err)
	}

	defer func() {
		if recover() != nil { // the value could quote the request
			s.log.Error("a hook panicked", "stack", string(debug.Stack()))
			decision, err = Decision{}, errors.New("an internal error; see Pulwark's log")
		}
	}()
	decision, err = hook(ctx, request)
	return request, decision, err
}

var errWaited = refusal{http.StatusTooManyRequests, errors.New("it waited too long behind other requests")}

// refusal is an error that comes before the review is read, and so needs an HTTP status.
type refusal struct {
	status int
	error
}
