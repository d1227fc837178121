package audit

import (
	"context"
	"encoding/json"
	"errors"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/facts"
)

const (
	metadataPageSize = 1000
	parallelReads    = 4
)

// Cluster is the API server, as an audit reads it.
type Cluster struct {
	facts    *facts.Client
	clients  kubernetes.Interface
	metadata metadata.Interface
}

// Connect makes no request yet.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{} // an audit lists deprecated kinds too
	var (
		c        Cluster
		problems [3]error
	)
	c.facts, problems[0] = facts.NewClient(config)
	c.clients, problems[1] = kubernetes.NewForConfig(config)
	c.metadata, problems[2] = metadata.NewForConfig(config)
	return &c, errors.Join(problems[:]...)
}

// A part is the objects of one resource in one namespace or, with none, in all.
type part struct {
	facts.Resource

	namespace string
}

func isSecret(resource facts.Resource) bool { return resource.String() == "secrets" }

// mayList asks before trying: a refused read of Secrets would look like an attack in the API server's log.
func (c *Cluster) mayList(ctx context.Context, p part) (bool, error) {
	review, err := c.clients.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "list", Group: p.Group, Resource: p.Resource.Resource, Namespace: p.namespace,
		}},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

// each pages through whole objects, but for Secrets, of which it reads the metadata.
func (c *Cluster) each(ctx context.Context, p part, visit func(document.Object) error) error {
	if isSecret(p.Resource) {
		return c.eachMetadata(ctx, p, metav1.ListOptions{}, func(secret *metav1.PartialObjectMetadata) error {
			object, err := secretFrom(secret)
			if err != nil {
				return err
			}
			return visit(object)
		})
	}
	_, err := c.facts.Each(ctx, p.Resource, inventory.Query{Namespace: p.namespace}, visit)
	return ignoreNotFound(err)
}

func (c *Cluster) eachMetadata(ctx context.Context, p part, options metav1.ListOptions, visit func(*metav1.PartialObjectMetadata) error) error {
	for options.Limit = metadataPageSize; ; {
		page, err := c.metadata.Resource(p.GroupVersionResource).Namespace(p.namespace).List(ctx, options)
		if err != nil {
			return ignoreNotFound(err)
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return nil
		}
	}
}

// get returns the object, or none.
func (c *Cluster) get(ctx context.Context, p part, name string) ([]document.Object, error) {
	if !isSecret(p.Resource) {
		return c.facts.Find(ctx, inventory.Query{Resource: p.String(), Namespace: p.namespace, Name: name})
	}
	secret, err := c.metadata.Resource(p.GroupVersionResource).Namespace(p.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	object, err := secretFrom(secret)
	return []document.Object{object}, err
}

func secretFrom(secret *metav1.PartialObjectMetadata) (document.Object, error) {
	secret.APIVersion, secret.Kind = "v1", "Secret"
	delete(secret.Annotations, corev1.LastAppliedConfigAnnotation) // kubectl copies the data there
	data, err := json.Marshal(secret)
	if err != nil {
		return document.Object{}, err
	}
	return document.DecodeObject(data)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
