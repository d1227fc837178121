// Package resilience tests that Pulwark is safe to run fail-closed: that it installs, upgrades and
// goes away by every route, and that no fault lets a forbidden request in or needs a person to mend it.
package resilience

import (
	"fmt"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
)

// The tests of faults take turns on one installation, since each has to leave it in working order.
var shared = cluster.Shared{Release: cluster.Release{Replicas: 2, Values: "shutdownDelaySeconds: 2\nauditIntervalSeconds: 1"}}

func TestMain(m *testing.M) {
	defer shared.Stop()
	m.Run()
}

// running returns the shared installation, with two replicas serving.
func running(t *testing.T) (*cluster.Cluster, *cluster.Webhook) {
	t.Helper()
	c, webhook := shared.Get(t)
	for range 2 - len(webhook.Replicas()) {
		_, err := webhook.Launch(t.Context())
		cluster.Must(t, err)
	}
	cluster.Must(t, webhook.AwaitServing(t.Context()))
	t.Cleanup(func() {
		if t.Failed() {
			logs := webhook.Logs()
			t.Log("The webhook's logs end:\n" + logs[max(0, len(logs)-4000):])
		}
	})
	return c, webhook
}

// stack is a sound Stack on the given Pulumi stack, with more fields of its spec in flow style.
func stack(name, target, more string) string {
	return fmt.Sprintf(`
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: %s}
spec: {stack: acme/%s/prod, projectRepo: "https://git.example.com/acme/app", branch: main, serviceAccountName: deployer, %s}
`, name, target, more)
}

const (
	armed = "destroyOnFinalize: true"
	// leaky breaks secret-ref.
	leaky = "envRefs: {TOKEN: {type: Env, env: {name: TOKEN}}}"
)
