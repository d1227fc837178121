// Package audit judges what a cluster holds now, for the command line and in the server.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/facts"
)

// Auditor judges each stored object that admission would see, as if it were being created.
type Auditor struct {
	Cluster *Cluster
	Engine  *engine.Engine
	Install Install
	// Namespace, if set, is the only one that is judged.
	Namespace string
	// Home is where to look for a user who may not list Namespaces.
	Home string
	// Workers is how many objects are judged at once.
	Workers int
	// Watched, if set, gives the objects of a resource that are in memory already, or nil.
	Watched func(facts.Resource) *inventory.Store
	// Progress, if set, is told of each object that has been looked at, one call at a time.
	Progress func(resource string, checked int)
}

// scan is one audit while it runs.
type scan struct {
	*snapshot

	protected map[string]bool // by namespace

	mutex   sync.Mutex
	outcome Outcome
}

// Run audits once. An error means that there is no outcome at all.
func (a *Auditor) Run(ctx context.Context) (*Outcome, error) {
	reach, err := a.reach(ctx)
	if err != nil {
		return nil, err
	}
	s := &scan{snapshot: &snapshot{Auditor: a, reach: reach, gaps: &gaps{}}, protected: map[string]bool{}}
	s.outcome = Outcome{Time: time.Now(), Notes: reach.notes(a.Namespace), rules: a.Engine.Rules()}
	if err := s.readNamespaces(ctx); err != nil {
		return nil, err
	}
	if err := s.judgeAll(ctx); err != nil {
		return nil, err
	}
	s.readExceptions(ctx)
	if resource, served := reach.named[stacks]; !served {
		s.outcome.Notes = append(s.outcome.Notes, "the cluster has no Stack kind: the Pulumi operator is not installed")
	} else if len(reach.within(resource, a.Namespace)) == 0 {
		s.gaps.add("no Stack was judged: not allowed to list " + stacks)
	}
	outcome := s.outcome // a copy, which does not keep the snapshot alive
	outcome.Gaps = s.gaps.sorted()
	outcome.tidy()
	return &outcome, ctx.Err()
}

// readNamespaces finds the protected ones, and judges the one that the audit is narrowed to.
func (s *scan) readNamespaces(ctx context.Context) error {
	resource := s.reach.named["namespaces"]
	names := []string{s.Namespace}
	if s.Namespace == "" && !s.reach.everywhere(resource) {
		names = nil
		for _, p := range s.reach.parts[s.reach.named[claims]] {
			names = append(names, p.namespace)
		}
	}
	for _, name := range names {
		query := inventory.Query{Resource: resource.String(), Name: name}
		if name == "" {
			query.Labels = v1alpha1.ProtectLabel + "=true"
		}
		found, err := s.Find(ctx, query)
		if err != nil {
			s.gaps.add("cannot tell which Namespaces are protected: " + err.Error())
		} else if s.Namespace != "" && len(found) == 0 {
			return fmt.Errorf("there is no namespace %q", s.Namespace)
		}
		for _, namespace := range found {
			s.protected[namespace.Name()] = namespace.Labels()[v1alpha1.ProtectLabel] == "true"
		}
		if s.Namespace != "" && len(found) > 0 {
			s.judge(ctx, resource, found[0])
		}
	}
	return nil
}

func (s *scan) judgeAll(ctx context.Context) error {
	var parts []part
	for _, resource := range s.reach.resources {
		if !neverJudged(resource) {
			parts = append(parts, s.reach.within(resource, s.Namespace)...)
		}
	}
	if !slices.ContainsFunc(parts, func(p part) bool { return p.Namespaced }) {
		s.gaps.add("nothing in a namespace may be listed; if you have rights in one, name it with -n")
	}

	judges := newPool(s.Workers)
	defer judges.finish()
	var readers errgroup.Group
	readers.SetLimit(min(s.Workers, parallelReads))
	for _, p := range parts {
		readers.Go(func() error {
			err := s.sift(ctx, p, func(object document.Object) error {
				judges.run(func() { s.judge(ctx, p.Resource, object) })
				return ctx.Err()
			})
			if err == nil {
				return nil
			}
			// One broken aggregated API or conversion webhook must not hide every other finding.
			if err = fmt.Errorf("cannot list %s: %w", p, err); p.String() != stacks {
				s.gaps.add(err.Error())
				s.mutex.Lock()
				defer s.mutex.Unlock()
				s.outcome.unlisted = err
				return nil
			}
			return err
		})
	}
	return readers.Wait()
}

// readExceptions lists the open ones; in one namespace, those that may reach into it.
func (s *scan) readExceptions(ctx context.Context) {
	all := slices.Clone(s.Engine.Exceptions())
	stored, err := s.Find(ctx, inventory.Query{Resource: engine.ExceptionResource})
	if err != nil {
		s.outcome.Notes = append(s.outcome.Notes, "a finding may be covered by one of the cluster's Exceptions, which cannot be read: "+err.Error())
	}
	for _, object := range stored {
		var exception v1alpha1.Exception
		if err := json.Unmarshal(document.Encode(object.Term()), &exception); err != nil {
			s.gaps.add(fmt.Sprintf("cannot read Exception %s: %v", object.Name(), err))
		} else if exception.DeletionTimestamp == nil {
			all = append(all, exception)
		}
	}
	s.outcome.Exceptions = slices.DeleteFunc(all, func(exception v1alpha1.Exception) bool {
		return !exception.Open(s.outcome.Time) || s.Namespace != "" && !engine.MayReach(exception, s.Namespace)
	})
}

// gaps are the reasons why an audit may have missed a finding, each once.
type gaps struct {
	mutex   sync.Mutex
	reasons map[string]bool
}

// mostGaps is enough to show the cause, when each of ten thousand objects has a reason of its own.
const mostGaps = 50

func (g *gaps) add(reason string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.reasons == nil {
		g.reasons = map[string]bool{}
	}
	if len(g.reasons) < mostGaps {
		g.reasons[reason] = true
	}
}

func (g *gaps) sorted() []string { return slices.Sorted(maps.Keys(g.reasons)) }
