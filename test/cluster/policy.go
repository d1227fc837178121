package cluster

import (
	"context"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// BreakGlass returns an admin whose requests skip the webhook, to store what Pulwark would refuse.
func (c *Cluster) BreakGlass(t testing.TB) *User {
	t.Helper()
	return c.As(t, "on-call", "system:masters", "pulwark:break-glass")
}

// Enforce applies a Policy, waits until it is in force, and removes it when the test ends.
func (c *Cluster) Enforce(t testing.TB, policy string) {
	t.Helper()
	objects, err := Objects(policy)
	Must(t, err)
	c.Admin.Apply(policy).OK(t)
	t.Cleanup(func() { Must(t, client.IgnoreNotFound(c.Admin.Client.Delete(context.Background(), objects[0]))) })
	c.AwaitPolicy(t, objects[0].GetName(), metav1.ConditionTrue)
}

// AwaitPolicy waits until the Ready condition of the Policy's current spec has the status, and returns its message.
func (c *Cluster) AwaitPolicy(t testing.TB, name string, status metav1.ConditionStatus) (message string) {
	t.Helper()
	Eventually(t, func() error {
		stored := c.Admin.Get(t, "policies.pulwark.dev/"+name)
		var policy struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &policy))
		ready := meta.FindStatusCondition(policy.Status.Conditions, "Ready")
		if ready == nil || ready.Status != status || ready.ObservedGeneration != stored.GetGeneration() {
			return fmt.Errorf("want Policy %s to have Ready=%s at generation %d, got %+v", name, status, stored.GetGeneration(), ready)
		}
		message = ready.Message
		return nil
	})
	return message
}
