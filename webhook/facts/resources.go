package facts

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/pulwark/pulwark/internal/inventory"
)

// Resource is a kind as the API server serves it.
type Resource struct {
	schema.GroupVersionResource

	Kind       string
	Namespaced bool
}

// String returns PLURAL.GROUP.
func (r Resource) String() string { return r.GroupResource().String() }

// How long what the API server said of its resources and of our rights is believed.
const memory = 10 * time.Second

// Resolve finds the resource that PLURAL.GROUP or Kind.GROUP names. Only what was found is
// remembered, so a CRD counts from the moment that it is served.
func (c *Client) Resolve(ctx context.Context, name string) (Resource, bool, error) {
	if known, ok := c.resources.Get(name); ok {
		return known.(Resource), true, nil
	}
	_, group, _ := strings.Cut(name, ".")
	versions := []string{"v1"}
	if group != "" {
		var served metav1.APIGroup
		if err := c.rest.Get().AbsPath("/apis", group).Do(ctx).Into(&served); err != nil {
			return Resource{}, false, ignoreNotFound(err)
		}
		versions = []string{served.PreferredVersion.Version}
		for _, version := range served.Versions {
			versions = append(versions, version.Version)
		}
	}
	for _, version := range slices.Compact(versions) {
		var list metav1.APIResourceList
		if err := c.rest.Get().AbsPath(root(group, version)).Do(ctx).Into(&list); ignoreNotFound(err) != nil {
			return Resource{}, false, err
		}
		for _, resource := range listable(&list) {
			if name == resource.String() || inventory.Names(name, schema.GroupKind{Group: group, Kind: resource.Kind}) {
				c.resources.Add(strings.Clone(name), resource, memory)
				return resource, true, nil
			}
		}
	}
	return Resource{}, false, nil
}

// Resources lists every stored kind, split by whether we may read it. An API that does not answer is left out.
func (c *Client) Resources(ctx context.Context) (readable, forbidden []Resource, err error) {
	lists, err := discovery.ServerPreferredResources(c.clients.Discovery())
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, nil, err
	}
	var all []Resource
	for _, list := range lists {
		all = append(all, listable(list)...)
	}
	all = slices.DeleteFunc(all, func(resource Resource) bool { return resource.Kind == "Event" })
	slices.SortFunc(all, func(a, b Resource) int { return strings.Compare(a.String(), b.String()) })

	allowed := make([]bool, len(all))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, resource := range all {
		group.Go(func() (err error) {
			allowed[i], err = c.mayList(ctx, resource)
			return err
		})
	}
	err = group.Wait()
	for i, resource := range all {
		if allowed[i] {
			readable = append(readable, resource)
		} else {
			forbidden = append(forbidden, resource)
		}
	}
	return readable, forbidden, err
}

// Readable implements inventory.Facts.
func (c *Client) Readable(ctx context.Context, name string) (bool, error) {
	resource, served, err := c.Resolve(ctx, name)
	if !served {
		return false, err
	}
	return c.mayList(ctx, resource)
}

// mayList asks before trying: a refused read of Secrets would look like an attack in the audit log.
func (c *Client) mayList(ctx context.Context, resource Resource) (bool, error) {
	if known, ok := c.rights.Get(resource); ok {
		return known.(bool), nil
	}
	review, err := c.clients.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Group: resource.Group, Resource: resource.Resource},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	// A refusal is soon asked about again: the right to a new CRD may follow it within moments.
	if review.Status.Allowed {
		c.rights.Add(resource, true, memory)
	} else {
		c.rights.Add(resource, false, time.Second)
	}
	return review.Status.Allowed, nil
}

func listable(list *metav1.APIResourceList) []Resource {
	version, _ := schema.ParseGroupVersion(list.GroupVersion) // the API server's own
	var resources []Resource
	for _, resource := range list.APIResources {
		if slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") {
			resources = append(resources, Resource{version.WithResource(resource.Name), resource.Kind, resource.Namespaced})
		}
	}
	return resources
}

func root(group, version string) string {
	if group == "" {
		return "/api/" + version
	}
	return "/apis/" + group + "/" + version
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
