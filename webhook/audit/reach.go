package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/facts"
)

// reach is what the cluster serves, and where the auditor may list it.
type reach struct {
	resources []facts.Resource
	named     map[string]facts.Resource // by PLURAL.GROUP, and by KIND.GROUP in lower case
	// parts has one part for a resource that may be listed everywhere, and else one for each namespace where it may.
	parts map[facts.Resource][]part
}

func (a *Auditor) reach(ctx context.Context) (*reach, error) {
	readable, forbidden, err := a.Cluster.facts.Resources(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster: %w", err)
	}
	r := &reach{resources: slices.Concat(readable, forbidden), named: map[string]facts.Resource{}, parts: map[facts.Resource][]part{}}
	for _, resource := range r.resources {
		r.named[resource.String()] = resource
		r.named[strings.TrimSuffix(strings.ToLower(resource.Kind)+"."+resource.Group, ".")] = resource
	}
	if _, found := r.named[stacks]; !found { // discovery leaves out an API that does not answer
		if _, served, err := a.Cluster.facts.Resolve(ctx, stacks); served || err != nil {
			return nil, fmt.Errorf("cannot discover %s: %w", stacks, cmp.Or(err, errors.New("they came a moment ago; try again")))
		}
	}
	for _, resource := range readable {
		r.parts[resource] = []part{{Resource: resource}}
	}

	forbidden = slices.DeleteFunc(forbidden, func(resource facts.Resource) bool { return !resource.Namespaced })
	homes, err := a.homes(ctx, r, forbidden)
	if err != nil {
		return nil, err
	}
	allowed, err := a.Cluster.listable(ctx, forbidden, homes)
	for _, p := range allowed {
		r.parts[p.Resource] = append(r.parts[p.Resource], p)
	}
	return r, err
}

// homes returns the namespaces in which to try the resources that are forbidden across the cluster.
// Asking about every resource in every namespace would take too long, so Stacks and claims stand for all.
func (a *Auditor) homes(ctx context.Context, r *reach, forbidden []facts.Resource) ([]string, error) {
	if a.Namespace != "" {
		return []string{a.Namespace}, nil
	}
	probes := slices.DeleteFunc(slices.Clone(forbidden), func(resource facts.Resource) bool {
		return resource.String() != stacks && resource.String() != claims
	})
	if len(probes) == 0 {
		return nil, nil
	}
	namespaces := r.named["namespaces"]
	if !r.everywhere(namespaces) {
		return []string{cmp.Or(a.Home, metav1.NamespaceDefault)}, nil
	}
	var all, homes []string
	if err := a.Cluster.eachMetadata(ctx, part{Resource: namespaces}, metav1.ListOptions{}, func(namespace *metav1.PartialObjectMetadata) error {
		all = append(all, namespace.Name)
		return nil
	}); err != nil {
		return nil, err
	}
	allowed, err := a.Cluster.listable(ctx, probes, all)
	for _, p := range allowed {
		homes = append(homes, p.namespace)
	}
	return slices.Compact(homes), err
}

// listable returns the parts that may be listed, in the order of the namespaces.
func (c *Cluster) listable(ctx context.Context, resources []facts.Resource, namespaces []string) ([]part, error) {
	parts := make([]part, len(resources)*len(namespaces))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i := range parts {
		group.Go(func() error {
			p := part{resources[i%len(resources)], namespaces[i/len(resources)]}
			allowed, err := c.mayList(ctx, p)
			if allowed {
				parts[i] = p
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(parts, func(p part) bool { return p == part{} }), err
}

// resolve takes a resource's name as rules write it.
func (r *reach) resolve(name string) []facts.Resource {
	if name == inventory.Everything {
		return slices.DeleteFunc(slices.Clone(r.resources), func(resource facts.Resource) bool { return len(r.parts[resource]) == 0 })
	}
	if resource, served := r.named[strings.ToLower(name)]; served {
		return []facts.Resource{resource}
	}
	return nil
}

func (r *reach) readable(name string) bool { return len(r.parts[r.named[strings.ToLower(name)]]) > 0 }

func (r *reach) everywhere(resource facts.Resource) bool {
	return len(r.parts[resource]) == 1 && r.parts[resource][0].namespace == ""
}

func (r *reach) covers(p part) bool {
	return r.everywhere(p.Resource) || slices.Contains(r.parts[p.Resource], p)
}

// within returns what may be listed of a resource in a namespace or, with none, in all.
func (r *reach) within(resource facts.Resource, namespace string) []part {
	if namespace == "" {
		return r.parts[resource]
	}
	if p := (part{resource, namespace}); resource.Namespaced && r.covers(p) {
		return []part{p}
	}
	return nil
}

// notes say what of a namespace, or of the cluster, may not be listed.
func (r *reach) notes(namespace string) []string {
	var unread, homes, notes []string
	for _, resource := range r.resources {
		parts := r.within(resource, namespace)
		if len(parts) == 0 && (resource.Namespaced || namespace == "") {
			unread = append(unread, resource.String())
		}
		for _, p := range parts {
			if p.namespace != namespace {
				homes = append(homes, p.namespace)
			}
		}
	}
	if slices.Sort(homes); len(homes) > 0 {
		notes = append(notes, "not allowed to list some kinds across the cluster, which were read only in "+strings.Join(slices.Compact(homes), ", "))
	}
	if len(unread) > 0 {
		notes = append(notes, "not allowed to list "+strings.Join(unread, ", "))
	}
	return notes
}
