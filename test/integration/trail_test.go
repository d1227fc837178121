package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// awaitLog waits for one line of the webhook's log that holds all the texts.
func awaitLog(t *testing.T, webhook *cluster.Webhook, texts ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		for line := range strings.Lines(webhook.Logs()) {
			if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
				return nil
			}
		}
		return fmt.Errorf("no line of the log holds all of %q", texts)
	})
}

func TestAFindingLeavesAnEventALogLineAndACountEvenInAuditMode(t *testing.T) {
	c, admin := shared.Enter(t)
	_, webhook := shared.Get(t)
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {rules: {secret-ref: {mode: audit}}}"))

	admin.Apply(sample.Stack("rehearsal", pastedToken), client.DryRunAll).Refused(t, "plaintext-secret")
	admin.Apply(sample.Stack("refused", pastedToken)).Refused(t, "plaintext-secret")
	admin.Apply(sample.Stack("audited", envRef)).Warned(t)

	if listed := awaitOutput(t, events(admin), "plaintext-secret", "secret-ref"); strings.Contains(listed, "rehearsal") {
		t.Error("a dry run left an Event:\n" + listed)
	}
	awaitLog(t, webhook, admin.Namespace, `"admin"`, "audited", "secret-ref", "audit")
	metrics, err := webhook.Metrics(t.Context())
	cluster.Must(t, err)
	if metrics.Sum("pulwark_findings_total", `rule="secret-ref"`, `action="audit"`) == 0 {
		t.Error("the finding was not counted")
	}
}

func TestARunsFindingShowsOnItsStack(t *testing.T) {
	c, admin := shared.Enter(t)
	elsewhere := c.Namespace(t)
	c.Enforce(t, sample.Policy(admin.Namespace, restricted))
	admin.Apply(sample.Stack("api")).OK(t)

	c.StackRun(t, admin.Namespace, "api").In(elsewhere).Apply(sample.ConfigMap("settings")).Refused(t, "target-namespace")
	awaitOutput(t, func() cluster.Result { return admin.Kubectl("events", "--for", "stack/api") }, "target-namespace")
}
