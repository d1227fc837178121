package protect_test

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
)

// cluster serves only ConfigMaps, and records writes without making them.
// The black-box tests make the same calls to a real API server.
type cluster struct {
	client.Client
	discovery.ServerResourcesInterface

	configMaps []metav1.ObjectMeta
	writes     []string
}

func (*cluster) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	return []*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{{Kind: "ConfigMap", Verbs: []string{"list", "patch"}}}}}, nil
}

func (*cluster) RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion})
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	return mapper
}

func (c *cluster) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if _, confirmedAtOnce := into.(*v1alpha1.Exception); confirmedAtOnce {
		return nil
	}
	for _, live := range c.configMaps {
		if live.Namespace == key.Namespace && live.Name == key.Name {
			into.(*metav1.PartialObjectMetadata).ObjectMeta = live
			return nil
		}
	}
	return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
}

func (c *cluster) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	list, selector := into.(*metav1.PartialObjectMetadataList), new(client.ListOptions).ApplyOptions(options).LabelSelector
	for _, live := range c.configMaps {
		if selector.Matches(labels.Set(live.Labels)) {
			list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: live})
		}
	}
	return nil
}

func (c *cluster) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	if object.GetName() == "forbidden" {
		return errors.New("forbidden")
	}
	data, err := patch.Data(object)
	c.writes = append(c.writes, string(data))
	return err
}

func (c *cluster) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	spec := object.(*v1alpha1.Exception).Spec
	c.writes = append(c.writes, fmt.Sprint("except ", spec.Subjects, spec.Rules))
	object.SetUID("exception")
	return nil
}

func (c *cluster) Delete(context.Context, client.Object, ...client.DeleteOption) error {
	c.writes = append(c.writes, "withdraw")
	return nil
}
