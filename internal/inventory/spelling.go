package inventory

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds outside the core group that rules most often name.
var commonKinds = strings.Fields(`Stack.pulumi.com Program.pulumi.com Workspace.auto.pulumi.com Update.auto.pulumi.com
	Deployment.apps StatefulSet.apps DaemonSet.apps ReplicaSet.apps Job.batch CronJob.batch
	Ingress.networking.k8s.io NetworkPolicy.networking.k8s.io HorizontalPodAutoscaler.autoscaling PodDisruptionBudget.policy
	Role.rbac.authorization.k8s.io RoleBinding.rbac.authorization.k8s.io ClusterRole.rbac.authorization.k8s.io
	ClusterRoleBinding.rbac.authorization.k8s.io StorageClass.storage.k8s.io CustomResourceDefinition.apiextensions.k8s.io`)

// Meant returns the common resource that a name misses by its group or by a slip, and so would never match. For any other name it returns "".
func Meant(name string) string {
	if slices.ContainsFunc(commonKinds, func(kind string) bool { return Names(strings.ToLower(name), schema.ParseGroupKind(kind)) }) {
		return ""
	}
	plural, group, _ := strings.Cut(strings.ToLower(name), ".")
	for _, text := range commonKinds {
		kind := schema.ParseGroupKind(text)
		resource := ResourceOf(kind)
		if group == "" && Names(plural, schema.GroupKind{Kind: kind.Kind}) ||
			group == kind.Group && levenshtein.ComputeDistance(plural, resource.Resource) <= 2 {
			return resource.String()
		}
	}
	return ""
}
