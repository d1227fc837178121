package e2e

import (
	"fmt"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

func TestAChartThatDropsItsNamespaceAndClaimsLosesNeither(t *testing.T) {
	for name, route := range map[string]struct {
		resource string
		// Helm logs a delete that fails and carries on, so a Release's update succeeds.
		fails bool
	}{
		"Chart":   {"kubernetes:helm.sh/v4:Chart", true},
		"Release": {"kubernetes:helm.sh/v3:Release", false},
	} {
		t.Run(name, func(t *testing.T) {
			_, admin := shared.Enter(t)
			home := admin.In(cluster.UniqueName("store"))
			program := func(enabled bool) string {
				return programIn(admin.Namespace, fmt.Sprintf(
					"  store: {type: '%s', properties: {chart: ./store, namespace: %s, skipAwait: true, values: {enabled: %t}}}\n",
					route.resource, admin.Namespace, enabled))
			}
			project := admin.Pulumi(t, program(true))
			project.WriteFile(t, "store/Chart.yaml", "{apiVersion: v2, name: store, version: 1.0.0}")
			project.WriteFile(t, "store/templates/settings.yaml", sample.ConfigMap("settings"))
			project.WriteFile(t, "store/templates/storage.yaml", "{{ if .Values.enabled }}\n"+sample.Join(
				sample.Object("v1", "Namespace", home.Namespace),
				sample.Claim("orders", sample.In(home.Namespace)),
				sample.Claim("invoices", sample.In(home.Namespace)),
			)+"{{ end }}\n")
			project.Up().OK(t)
			home.Bind(t, "orders")
			home.Bind(t, "invoices")

			project.SetProgram(t, program(false))
			update := project.Up("--continue-on-error")
			home.Intact(t, "namespaces/"+home.Namespace, "persistentvolumeclaims/orders", "persistentvolumeclaims/invoices")
			if !route.fails {
				return
			}

			admin.Shell(update.Refused(t, "protected-delete").PrintedCommand(t)).OK(t)
			project.Up().OK(t)
			admin.AwaitGone(t, "namespaces/"+home.Namespace)
		})
	}
}
