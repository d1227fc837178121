package cluster

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// HasControllers reports whether kube-controller-manager runs. setup-envtest does not supply it.
func (c *Cluster) HasControllers() bool { return c.controllers != nil }

// NeedsControllers skips the test where there is no kube-controller-manager.
func (c *Cluster) NeedsControllers(t testing.TB) {
	t.Helper()
	if !c.HasControllers() {
		t.Skip("needs kube-controller-manager: put micromamba on PATH, or the program in KUBEBUILDER_ASSETS")
	}
}

func (c *Cluster) startControllers(ctx context.Context, token string) error {
	program := c.Tool("kube-controller-manager")
	if !exists(program) {
		return c.aggregateRoles(ctx)
	}
	c.progress("Starting the controller manager")
	manager, err := c.login(&api.AuthInfo{Token: token})
	if err != nil {
		return err
	}
	c.controllers, err = c.Spawn(exec.Command(program,
		"--kubeconfig="+manager.Kubeconfig,
		"--use-service-account-credentials",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
		"--concurrent-namespace-syncs=20",
		"--flex-volume-plugin-dir="+c.file("flexvolume"),
	))
	if err != nil {
		return err
	}
	return c.controllers.Await(ctx, func() error {
		var edit rbacv1.ClusterRole
		if err := c.Admin.Client.Get(ctx, client.ObjectKey{Name: "edit"}, &edit); err != nil {
			return err
		}
		// This right reaches edit through view, so it comes last.
		if !slices.ContainsFunc(edit.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "namespaces") }) {
			return errors.New("the edit role is not aggregated yet")
		}
		return c.Admin.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
}

// aggregateRoles fills view, edit and admin, which are empty until a controller manager does so.
func (c *Cluster) aggregateRoles(ctx context.Context) error {
	if c.HasControllers() {
		return nil
	}
	for _, name := range []string{"view", "edit", "admin"} {
		var role rbacv1.ClusterRole
		var parts rbacv1.ClusterRoleList
		if err := errors.Join(
			c.Admin.Client.Get(ctx, client.ObjectKey{Name: name}, &role),
			c.Admin.Client.List(ctx, &parts, client.MatchingLabels{"rbac.authorization.k8s.io/aggregate-to-" + name: "true"}),
		); err != nil {
			return err
		}
		role.Rules = nil
		for _, part := range parts.Items {
			role.Rules = append(role.Rules, part.Rules...)
		}
		if err := c.Admin.Client.Update(ctx, &role); err != nil {
			return err
		}
	}
	return nil
}
