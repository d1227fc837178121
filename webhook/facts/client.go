// Package facts answers the rules' questions from a cluster.
package facts

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

const parallelReads = 8

// Client reads facts live. It decodes the API server's JSON straight into the rules' values,
// which typed and unstructured clients would each convert twice more.
type Client struct {
	clients           kubernetes.Interface
	rest              rest.Interface
	resources, rights *cache.LRUExpireCache
}

// NewClient returns a client that the API server's own fairness limits, and nothing else.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{
		clients: clients, rest: clients.Discovery().RESTClient(),
		resources: cache.NewLRUExpireCache(4096), rights: cache.NewLRUExpireCache(4096),
	}, nil
}

// Find implements inventory.Facts. A resource that the cluster does not serve has no objects.
func (c *Client) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	if query.Resource == inventory.Everything {
		return c.findEverything(ctx, query)
	}
	resource, served, err := c.Resolve(ctx, query.Resource)
	if !served {
		return nil, err
	}
	return c.find(ctx, resource, query)
}

var errEnough = errors.New("enough")

func (c *Client) find(ctx context.Context, resource Resource, query inventory.Query) ([]document.Object, error) {
	if query.Name != "" {
		return c.get(ctx, resource, query)
	}
	var objects []document.Object
	_, err := c.Each(ctx, resource, query, func(object document.Object) error {
		if objects = append(objects, object); len(objects) == query.Limit {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return objects, nil
	}
	return objects, ignoreNotFound(err)
}

func (c *Client) get(ctx context.Context, resource Resource, query inventory.Query) ([]document.Object, error) {
	// Names come from users' objects. What cannot be a name names nothing.
	if resource.Namespaced && query.Namespace == "" || len(rest.IsValidPathSegmentName(query.Name))+len(rest.IsValidPathSegmentName(query.Namespace)) > 0 {
		return nil, nil
	}
	data, err := read(ctx, c.request(resource, query.Namespace).Name(query.Name))
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	object, err := decode(data, resource)
	return []document.Object{object}, err
}

func (c *Client) findEverything(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	resources, _, err := c.Resources(ctx)
	if err != nil {
		return nil, err
	}
	found := make([][]document.Object, len(resources))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, resource := range resources {
		if resource.Namespaced || query.Namespace == "" {
			group.Go(func() (err error) {
				found[i], err = c.find(ctx, resource, query)
				return err
			})
		}
	}
	err = group.Wait()
	return slices.Concat(found...), err
}

func (c *Client) request(resource Resource, namespace string) *rest.Request {
	return c.rest.Get().AbsPath(root(resource.Group, resource.Version)).SetHeader("Accept", "application/json").
		NamespaceIfScoped(namespace, resource.Namespaced && namespace != "").Resource(resource.Resource)
}

// read keeps the API server's own words for an error, which DoRaw drops.
func read(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.Do(ctx)
	data, _ := result.Raw()
	return data, result.Error()
}

// Authorize implements inventory.Facts.
func (c *Client) Authorize(ctx context.Context, user authenticationv1.UserInfo, what authorizationv1.ResourceAttributes) (inventory.Access, error) {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	review, err := c.clients.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra, ResourceAttributes: &what},
	}, metav1.CreateOptions{})
	if err != nil || !review.Status.Allowed {
		return inventory.Denied, err
	}
	return inventory.Allowed, nil
}
