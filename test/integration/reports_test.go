package integration

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

const (
	namespaceReport = "reports.openreports.io/pulwark"
	clusterReport   = "clusterreports.openreports.io/pulwark"
	lastAudit       = "pulwark_audit_last_success_timestamp_seconds"
)

func TestTheLeaderKeepsReportsAndGaugesInStepWithTheCluster(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	shop, noisy := c.Admin.In(c.Namespace(t)), c.Admin.In(c.Namespace(t))
	shop.Apply(sample.Join(sample.Stack("api", pastedToken), sample.Stack("kept", sample.Protected))).OK(t)
	noisy.Apply(stackWithSecrets(300)).OK(t)
	c.Admin.Apply(sample.Object("v1", "Namespace", "mislabelled", "metadata: {labels: {pulwark.dev/protect: 'yes'}}")).OK(t)
	// No interval passes in this test, so a change causes every audit.
	webhook := c.MustInstall(t, cluster.Release{Replicas: 2, Values: "{auditIntervalSeconds: 3600, shutdownDelaySeconds: 0}"})

	t.Run("only the leader has gauges, and needs no CRDs for them", func(t *testing.T) {
		awaitGauge(t, webhook, 301, "pulwark_audit_findings", `rule="plaintext-secret"`, `action="deny"`)
		awaitGauge(t, webhook, 1, "pulwark_audit_objects", `level="protected"`)
	})
	t.Run("reports come with their CRDs", func(t *testing.T) {
		installOpenReports(t, c)
		awaitOutput(t, show(shop, namespaceReport), "policy: plaintext-secret", "result: fail", "name: api", "field: spec.envRefs", "fail: 1\n")
		awaitOutput(t, show(shop, clusterReport), "policy: protect-label", "name: mislabelled")
	})
	t.Run("a report counts every finding and lists a bounded number", func(t *testing.T) {
		awaitOutput(t, show(noisy, namespaceReport), "fail: 300\n")
		report := noisy.Get(t, namespaceReport)
		results, _, _ := unstructured.NestedSlice(report.Object, "results")
		if text, _ := report.MarshalJSON(); len(results) != 250 || len(text) > 1<<20 {
			t.Errorf("the report lists %d results in %d bytes", len(results), len(text))
		}
	})
	t.Run("a stopping leader frees the Lease, and the next writes only what changed", func(t *testing.T) {
		before, holder := reportWrites(t, c), leaseHolder(t, c)
		if code := leaderOf(t, webhook).Stop(); code != 0 || leaseHolder(t, c) == holder {
			t.Errorf("the leader exited with %d, and the Lease is held by %q", code, leaseHolder(t, c))
		}
		leaderOf(t, webhook)
		shop.Apply(sample.Stack("also-kept", sample.Protected)).OK(t)
		awaitGauge(t, webhook, 2, "pulwark_audit_objects", `level="protected"`)
		if after := reportWrites(t, c); before == 0 || after != before {
			t.Errorf("writes to reports went from %v to %v", before, after)
		}
	})
	t.Run("a Policy and an Exception change a result", func(t *testing.T) {
		c.Enforce(t, sample.Policy(shop.Namespace, "spec: {maxMode: audit}"))
		awaitOutput(t, show(shop, namespaceReport), "result: warn", "action: audit")
		c.Admin.Apply(sample.Exception("migration", "{kind: Stack, namespace: "+shop.Namespace+", name: api}")).OK(t)
		awaitOutput(t, show(shop, namespaceReport), "result: skip", "exception: migration")
	})
	t.Run("a report goes with its last finding", func(t *testing.T) {
		shop.Delete(apiStack).OK(t)
		shop.AwaitGone(t, namespaceReport)
		noisy.Intact(t, namespaceReport)
	})
	if strings.Contains(webhook.Logs(), "the audit is incomplete") || strings.Contains(webhook.Logs(), "the audit failed") {
		t.Error("the chart's rights do not suffice:\n" + webhook.Logs())
	}
}

func TestTheIntervalFindsWhatIsNotWatchedAndZeroSwitchesAuditsOff(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	admin := c.Admin.In(c.Namespace(t))
	webhook := c.MustInstall(t, cluster.Release{Values: "{auditIntervalSeconds: 1, shutdownDelaySeconds: 0}"})
	leader := leaderOf(t, webhook)
	admin.Apply(sample.ConfigMap("settings", sample.Protected)).OK(t)
	awaitGauge(t, webhook, 1, "pulwark_audit_objects", `level="protected"`)

	idle, err := webhook.Launch(t.Context(), "--audit-interval=0")
	cluster.Must(t, err)
	cluster.Must(t, idle.AwaitReady(t.Context()))
	leader.Stop()
	metrics, err := idle.Metrics(t.Context())
	cluster.Must(t, err)
	if strings.Contains(string(metrics), "pulwark_audit") || leaseHolder(t, c) != "" {
		t.Error("a replica audits with an interval of zero")
	}
}

func TestAReportOutlastsAnAuditThatCannotListItsKind(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	shop := c.Admin.In(c.Namespace(t))
	installOpenReports(t, c)
	c.Admin.Apply(sample.CRD("db.example.com", "databases", "Database")).OK(t)
	c.Admin.Kubectl("wait", "--for=condition=Established", "crd/databases.db.example.com").OK(t)
	shop.Apply(sample.Object("db.example.com/v1", "Database", "orders", "metadata: {labels: {pulwark.dev/protect: 'yes'}}")).OK(t)
	webhook := c.MustInstall(t, cluster.Release{Values: "{auditIntervalSeconds: 1, read: [{apiGroups: [db.example.com], resources: [databases]}]}"})
	awaitOutput(t, show(shop, namespaceReport), "policy: protect-label", "name: orders")

	c.Admin.Apply(sample.CRD("db.example.com", "databases", "Database", `spec:
  versions:
  - {name: v1, served: false, storage: true, schema: &schema {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: false, schema: *schema}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: absent}}}}`)).OK(t)
	cluster.Eventually(t, func() error {
		if !strings.Contains(webhook.Logs(), "the audit failed") {
			return errors.New("no audit has failed yet")
		}
		return nil
	})
	shop.Intact(t, namespaceReport)
}

func TestAReplicaThatLosesTheLeaseGoesOnServingAndLeadsAgain(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	webhook := c.MustInstall(t, cluster.Release{})
	leader, system := leaderOf(t, webhook), c.Admin.In(cluster.ReleaseNamespace)

	system.Patch(lease, "spec: {holderIdentity: another, leaseDurationSeconds: 3600}").OK(t)
	awaitGauge(t, webhook, 0, lastAudit)
	c.Admin.In(c.Namespace(t)).Apply(sample.Stack("api", pastedToken)).Refused(t, "plaintext-secret")

	system.Patch(lease, "spec: {holderIdentity: ''}").OK(t)
	if leaderOf(t, webhook) != leader {
		t.Error("another process leads")
	}
}

// stackWithSecrets has a finding for each secret, with a name that JSON spells at great length.
func stackWithSecrets(n int) string {
	var secrets []string
	for i := range n {
		secrets = append(secrets, fmt.Sprintf("'%d%s': pasted-by-mistake", i, strings.Repeat("<", 150)))
	}
	return sample.Stack("api", "spec: {secrets: {"+strings.Join(secrets, ", ")+"}}")
}

// installOpenReports takes the CRDs from the version of the module that the program is built with.
func installOpenReports(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	module, err := exec.CommandContext(t.Context(), "go", "list", "-C", cluster.Path("."), "-m", "-f", "{{.Dir}}", "github.com/openreports/reports-api").Output()
	cluster.Must(t, err)
	c.Admin.Kubectl("apply", "-f", filepath.Join(strings.TrimSpace(string(module)), "config", "crd")).OK(t)
}

func show(user *cluster.User, name string) func() cluster.Result {
	return func() cluster.Result { return user.Kubectl("get", name, "--output=yaml") }
}

func awaitGauge(t testing.TB, webhook *cluster.Webhook, want float64, name string, labels ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		metrics, err := webhook.Metrics(t.Context())
		if got := metrics.Sum(name, labels...); err == nil && got != want {
			return fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return err
	})
}

// leaderOf waits for a replica that has finished an audit.
func leaderOf(t testing.TB, webhook *cluster.Webhook) (leader *cluster.Replica) {
	t.Helper()
	cluster.Eventually(t, func() error {
		leaders := slices.DeleteFunc(slices.Clone(webhook.Replicas()), func(replica *cluster.Replica) bool {
			metrics, err := replica.Metrics(t.Context())
			return err != nil || metrics.Sum(lastAudit) == 0
		})
		if len(leaders) != 1 {
			return errors.New("not exactly one replica has audited")
		}
		leader = leaders[0]
		return nil
	})
	return leader
}

const lease = "leases.coordination.k8s.io/pulwark"

func leaseHolder(t *testing.T, c *cluster.Cluster) string {
	t.Helper()
	return cluster.Field(c.Admin.In(cluster.ReleaseNamespace).Get(t, lease), "spec", "holderIdentity")
}

// reportWrites counts requests, so it also sees a write that changed nothing.
func reportWrites(t *testing.T, c *cluster.Cluster) (writes float64) {
	t.Helper()
	metrics := cluster.Metrics(c.Admin.Kubectl("get", "--raw=/metrics").OK(t).Stdout)
	for _, verb := range []string{"APPLY", "PATCH", "POST", "PUT", "DELETE"} {
		writes += metrics.Sum("apiserver_request_total", `group="openreports.io"`, `verb="`+verb+`"`)
	}
	return writes
}
