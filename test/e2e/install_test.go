package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
)

const pulwarkProgram = `
resources:
  system:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata: {name: pulwark-system}
  pulwark:
    type: kubernetes:helm.sh/%s
    properties:
      name: pulwark
      chart: %s
      namespace: ${system.metadata.name}
      skipAwait: true
      values:
        webhook: {port: %d}
        profile: %s
`

func TestPulumiInstallsRepairsAndRemovesPulwark(t *testing.T) {
	for route, resource := range map[string]string{"as a Chart": "v4:Chart", "as a Release": "v3:Release"} {
		t.Run(route, func(t *testing.T) {
			c := cluster.New(t, cluster.Options{})
			system, port := c.Admin.In(cluster.ReleaseNamespace), cluster.FreePort()
			program := func(profile string) string {
				return fmt.Sprintf(pulwarkProgram, resource, cluster.Path(cluster.Chart), port, profile)
			}
			c.Admin.Kubectl("create", "namespace", "shop").OK(t)
			applyLeaky := func() cluster.Result {
				return c.Admin.Kubectl("apply", "--dry-run=server", "-f", "examples/leaky-stack.yaml")
			}

			project := c.Admin.Pulumi(t, program("baseline"))
			project.Run("up", "--yes").OK(t)
			webhook, err := c.RunWebhook(t.Context(), cluster.ReleaseNamespace, 1)
			cluster.Must(t, err)
			applyLeaky().Refused(t, "plaintext-secret")
			project.Up("--expect-no-changes").OK(t)

			rotateCertificate(t, system)
			project.Run("refresh", "--yes", "--skip-preview").OK(t)
			project.Up("--expect-no-changes").OK(t)
			applyLeaky().Refused(t, "plaintext-secret")

			// With no replica and no way to start one, an upgrade still puts things right.
			webhook.Kill()
			system.Delete("deployment/pulwark").OK(t)
			system.Delete("clusterrolebinding/pulwark").OK(t)
			project.SetProgram(t, program("restricted"))
			project.Up("--refresh").OK(t)
			_, err = webhook.Launch(t.Context())
			cluster.Must(t, err)
			cluster.Must(t, webhook.AwaitServing(t.Context()))
			applyLeaky().Refused(t, "plaintext-secret")

			// The pods may well go before the hooks do.
			c.Admin.Apply("apiVersion: pulwark.dev/v1alpha1\nkind: Policy\nmetadata: {name: mine}\nspec: {priority: 1}").OK(t)
			webhook.Close()
			c.NeedsControllers(t)
			project.Run("destroy", "--yes", "--skip-preview").OK(t)
			c.Admin.Kubectl("get", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--output=name").OK(t).Omits(t, "pulwark")
			c.Admin.Intact(t, "policies.pulwark.dev/mine")
		})
	}
}

// rotateCertificate empties the Secret, and waits until the hooks trust the authority that takes its place.
func rotateCertificate(t *testing.T, system *cluster.User) {
	t.Helper()
	bundle := func() string {
		return system.Kubectl("get", "mutatingwebhookconfiguration/pulwark", "--output=jsonpath={..caBundle}").OK(t).Stdout
	}
	before := bundle()
	system.Patch("secret/pulwark-tls", "data: null").OK(t)
	cluster.Eventually(t, func() error {
		if bundle() == before {
			return errors.New("the caBundle has not changed")
		}
		return nil
	})
}
