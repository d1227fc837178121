package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var operatorKinds = []metav1.TypeMeta{
	{APIVersion: "pulumi.com/v1", Kind: "Stack"},
	{APIVersion: "pulumi.com/v1", Kind: "Program"},
	{APIVersion: "auto.pulumi.com/v1alpha1", Kind: "Workspace"},
	{APIVersion: "auto.pulumi.com/v1alpha1", Kind: "Update"},
}

const operatorAccount = "system:serviceaccount:pulumi-system:controller"

// InstallOperator installs the operator's CRDs and roles. The operator itself does not run.
func (c *Cluster) InstallOperator(ctx context.Context) error {
	crds := cmp.Or(os.Getenv("OPERATOR_CRDS"), "test/cluster/operator/crds")
	c.progress("Installing the operator's CRDs from " + crds)
	if err := c.Admin.Kubectl("apply", "--server-side", "--validate=false", "-f", crds, "-f", "test/cluster/operator/rbac.yaml").Err(); err != nil {
		return err
	}
	for _, kind := range operatorKinds {
		list := &metav1.PartialObjectMetadataList{TypeMeta: kind}
		if err := Wait(ctx, func() error { return c.Admin.Client.List(ctx, list) }); err != nil {
			return fmt.Errorf("%s does not define %s: %w", crds, kind.Kind, err)
		}
	}
	return c.aggregateRoles(ctx)
}

// OwnedBy is the ownerReferences entry, in YAML, that makes the named object another's controller.
func (u *User) OwnedBy(t testing.TB, name string) string {
	t.Helper()
	owner := u.Get(t, name)
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true, blockOwnerDeletion: true}",
		owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID())
}

// StackRun does for a stored Stack what the operator would: it makes the Workspace and its pod.
// The user that it returns holds a token bound to that pod, for an account that RBAC lets do anything.
func (c *Cluster) StackRun(t testing.TB, namespace, stack string) *User {
	t.Helper()
	c.NeedsControllers(t)
	admin, operator := c.Admin.In(namespace), c.Operator.In(namespace)
	account := cmp.Or(Field(admin.Get(t, "stacks.pulumi.com/"+stack), "spec", "serviceAccountName"), "default")
	admin.Apply(fmt.Sprintf(runAccount, namespace, account)).OK(t)
	operator.Apply(fmt.Sprintf(runWorkspace, stack, account, admin.OwnedBy(t, "stacks.pulumi.com/"+stack))).OK(t)
	operator.Apply(fmt.Sprintf(runPod, stack, account, admin.OwnedBy(t, "workspaces.auto.pulumi.com/"+stack))).OK(t)
	var run *User
	Eventually(t, func() (err error) {
		run, err = c.ServiceAccount(t.Context(), namespace, account, stack+"-workspace-0")
		return err
	})
	run.AwaitRight(t, "delete", "namespaces")
	return run.In(namespace)
}

const runAccount = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: %[2]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s-%[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: %[1]s, name: %[2]s}]
`

const runWorkspace = `
apiVersion: auto.pulumi.com/v1alpha1
kind: Workspace
metadata:
  name: %[1]s
  labels: {pulumi.com/component: stack, pulumi.com/stack-name: %[1]s}
  ownerReferences: [%[3]s]
spec: {serviceAccountName: %[2]s, securityProfile: restricted}
`

const runPod = `
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: %[1]s-workspace
  ownerReferences: [%[3]s]
spec:
  selector:
    matchLabels: &labels {auto.pulumi.com/component: workspace, auto.pulumi.com/workspace-name: %[1]s}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: %[2]s
      containers: [{name: pulumi, image: pulumi/pulumi}]
`
