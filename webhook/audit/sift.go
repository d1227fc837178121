package audit

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/webhook/facts"
)

const (
	stacks       = "stacks.pulumi.com"
	claims       = "persistentvolumeclaims"
	statefulSets = "statefulsets.apps"

	// One get costs about as much as this many objects of a list.
	objectsPerGet = 50
)

// Install names the release of the chart. It is empty where there is none.
type Install struct{ Namespace, Name string }

// holds reports whether an object is one of the release's, which the hooks skip.
func (i Install) holds(resource facts.Resource, namespace, name string) bool {
	if i.Name == "" {
		return false
	}
	switch resource.Kind {
	case "Namespace":
		return name == i.Namespace
	case "CustomResourceDefinition":
		return strings.HasSuffix(name, "."+v1alpha1.GroupVersion.Group)
	case "ClusterRole", "ClusterRoleBinding", "PriorityClass":
		return slices.Contains([]string{i.Name, i.Name + "-view", i.Name + "-test"}, name)
	}
	return namespace == i.Namespace
}

func ofOperator(resource facts.Resource) bool {
	return resource.Group == "pulumi.com" || resource.Group == "auto.pulumi.com"
}

// neverJudged is true of Pulwark's own kinds, and of those that the API server sends to no webhook.
func neverJudged(resource facts.Resource) bool {
	return resource.Group == v1alpha1.GroupVersion.Group || resource.Group == "admissionregistration.k8s.io"
}

// sift visits the objects of a part that may concern Pulwark. It finds them by their metadata, so the
// rest of a cluster is neither sent in full nor evaluated.
func (s *scan) sift(ctx context.Context, p part, visit func(document.Object) error) error {
	if s.keepsWhole(p) {
		return s.eachWholeStack(ctx, p, visit)
	} else if ofOperator(p.Resource) {
		return s.Cluster.each(ctx, p, visit)
	}
	wanted, total := map[types.NamespacedName]bool{}, 0
	if err := s.Cluster.eachMetadata(ctx, p, metav1.ListOptions{}, func(object *metav1.PartialObjectMetadata) error {
		s.tell(p.Resource)
		if total++; marked(p.Resource, object) || s.protected[object.Namespace] && mayHoldData(p.Resource) {
			wanted[types.NamespacedName{Namespace: object.Namespace, Name: object.Name}] = true
		}
		return nil
	}); err != nil {
		return err
	}
	if len(wanted)*objectsPerGet > total {
		return s.Cluster.each(ctx, p, func(object document.Object) error {
			if !wanted[types.NamespacedName{Namespace: object.Namespace(), Name: object.Name()}] {
				return nil
			}
			return visit(object)
		})
	}
	for id := range wanted {
		found, err := s.Cluster.get(ctx, part{p.Resource, id.Namespace}, id.Name)
		if err == nil && len(found) > 0 {
			err = visit(found[0])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// marked errs towards yes: the rules' library has the last word on what is Pulumi's.
func marked(resource facts.Resource, object *metav1.PartialObjectMetadata) bool {
	if slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "pulumi-") }) {
		return true
	}
	if resource.Kind == "Endpoints" || resource.Kind == "EndpointSlice" { // they copy their Service's labels
		return false
	}
	if _, labelled := object.Labels[v1alpha1.ProtectLabel]; labelled {
		return true
	}
	return metav1.GetControllerOfNoCopy(object) == nil &&
		(object.Labels[v1alpha1.ManagedLabel] != "" || object.Labels["app.kubernetes.io/managed-by"] == "pulumi" ||
			object.Annotations["pulumi.com/autonamed"] != "" || object.Annotations["pulumi.com/patchFieldManager"] != "")
}

// mayHoldData is true of claims and of the kinds that own them, which a protected Namespace covers whoever made them.
func mayHoldData(resource facts.Resource) bool {
	custom := strings.Contains(resource.Group, ".") && !strings.HasSuffix(resource.Group, ".k8s.io")
	return custom || resource.String() == claims || resource.String() == statefulSets
}

// createIsJudged mirrors the hooks' match conditions. Of any other object, admission sees only the delete.
func createIsJudged(resource facts.Resource, object document.Object, managed bool) bool {
	if ofOperator(resource) {
		return true
	}
	if managed {
		return object.Namespace() != metav1.NamespaceSystem
	}
	return object.Get("metadata", "labels", v1alpha1.ProtectLabel) != nil && !controllerOf(object).Exists()
}

func controllerOf(object document.Object) document.Object {
	for _, owner := range ownersOf(object) {
		if owner.True("controller") {
			return owner
		}
	}
	return document.Object{}
}
