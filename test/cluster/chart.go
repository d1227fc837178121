package cluster

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
)

// The chart's place in the checkout, and the names that it is installed under.
const (
	Chart            = "charts/pulwark"
	ReleaseName      = "pulwark"
	ReleaseNamespace = "pulwark-system"
)

// A Release is what to install.
type Release struct {
	// Values are YAML.
	Values string
	// Replicas is how many processes run, whatever the Deployment asks for. Zero means one.
	Replicas int
}

// Install installs the chart with Helm and returns once the API server is calling the webhook.
func (c *Cluster) Install(ctx context.Context, release Release) (*Webhook, error) {
	c.progress("Installing the chart with Helm")
	if err := c.helmUpgrade(FreePort(), release.Values); err != nil {
		return nil, err
	}
	return c.RunWebhook(ctx, ReleaseNamespace, cmp.Or(release.Replicas, 1))
}

// MustInstall is [Cluster.Install] for a test, which shows the webhook's errors if it fails.
func (c *Cluster) MustInstall(t testing.TB, release Release) *Webhook {
	t.Helper()
	webhook, err := c.Install(t.Context(), release)
	Must(t, err)
	webhook.showErrorsOnFailure(t)
	return webhook
}

func (w *Webhook) showErrorsOnFailure(t testing.TB) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		for line := range strings.Lines(w.Logs()) {
			// A crash is not JSON.
			if !strings.HasPrefix(line, "{") || strings.Contains(line, `"level":"ERROR"`) {
				t.Log("webhook:", strings.TrimSpace(line))
			}
		}
	})
}

// Upgrade replaces the values of a release made by [Cluster.Install]. Running replicas see the new
// ConfigMaps; for new arguments, call [Webhook.Roll].
func (w *Webhook) Upgrade(ctx context.Context, values string) error {
	if err := w.cluster.helmUpgrade(w.port, values); err != nil {
		return err
	}
	_, err := w.routeService(ctx)
	return err
}

func (c *Cluster) helmUpgrade(port int, values string) error {
	return c.Admin.Run(Command{Stdin: values, Args: []string{
		c.Tool("helm"), "upgrade", "--install", ReleaseName, Chart, "--namespace", ReleaseNamespace, "--create-namespace",
		"--values=-", fmt.Sprint("--set=webhook.port=", port),
	}}).Err()
}
