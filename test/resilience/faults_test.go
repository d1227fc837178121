package resilience

import (
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
)

func TestARollingRestartFailsNoRequest(t *testing.T) {
	c, webhook := running(t)
	load := startLoad(t, c)
	cluster.Must(t, webhook.Roll(t.Context()))
	load.mustNeverHaveFailed()
}

func TestEitherReplicaCarriesOnWhenTheOtherIsKilled(t *testing.T) {
	c, webhook := running(t)
	load := startLoad(t, c)
	for _, victim := range webhook.Replicas() {
		victim.Kill()
		load.awaitSteady()
		_, err := webhook.AddReplica(t.Context())
		cluster.Must(t, err)
	}
	load.awaitSteady()
}

func TestWithNoReplicaOnlyWhatTheHooksMatchIsRefused(t *testing.T) {
	c, webhook := running(t)
	load := startLoad(t, c)
	admin := load.admin
	webhook.Kill()
	load.awaitFailure()

	admin.Apply(stack("web", "web", ""), client.DryRunAll).Refused(t).Says(t, "failed calling webhook")
	admin.Apply("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: plain}").OK(t)
	admin.Delete("configmap/plain").OK(t)
	rescuer := c.As(t, "rescuer", "system:masters", "pulwark:break-glass").In(admin.Namespace)
	rescuer.Delete("stack/armed", client.DryRunAll).OK(t)

	_, err := webhook.AddReplica(t.Context())
	cluster.Must(t, err)
	load.awaitSteady()
}

func TestReplicasOutliveAnAPIServerRestart(t *testing.T) {
	c, webhook := running(t)
	load := startLoad(t, c)
	c.StopAPIServer()
	load.awaitFailure()
	cluster.Must(t, c.RestartAPIServer(t.Context()))
	load.awaitSteady()

	load.admin.Apply(newRule(load.admin.Namespace)).OK(t)
	awaitNewRule(t, load.admin)
	if alive := len(webhook.Replicas()); alive != 2 {
		t.Errorf("%d replicas are left, want 2", alive)
	}
}

func TestALeaderCutOffFromTheAPIServerTrustsNoStaleFactAndCatchesUp(t *testing.T) {
	c, webhook := running(t)
	webhook.Kill()
	c.Admin.In(cluster.ReleaseNamespace).Kubectl("delete", "lease", cluster.ReleaseName, "--ignore-not-found").OK(t)
	line := newLine(t, c)
	replica, err := webhook.Launch(t.Context(), "--kubeconfig="+line.kubeconfig)
	cluster.Must(t, err)
	cluster.Must(t, webhook.AwaitServing(t.Context()))
	load := startLoad(t, c)
	awaitAudit(t, webhook)

	// What the replica last saw allows this delete.
	namespace := c.Namespace(t, "pulwark.dev/protect=false")
	admin := c.Admin.In(namespace)
	admin.Apply(stack("review", namespace, armed)).OK(t)
	admin.Delete("stack/review", client.DryRunAll).OK(t)

	line.set(down)
	rescuer := c.As(t, "rescuer", "system:masters", "pulwark:break-glass")
	rescuer.Patch("namespace/"+namespace, `metadata: {labels: {pulwark.dev/protect: "true"}}`).OK(t)
	rescuer.Apply(newRule(namespace)).OK(t)
	admin.Delete("stack/review").Refused(t)

	// A second replica takes the Lease, so the first has been without it for longer than it may lead.
	lease := func() string {
		return cluster.Field(c.Admin.In(cluster.ReleaseNamespace).Get(t, "lease/"+cluster.ReleaseName), "spec", "holderIdentity")
	}
	first := lease()
	second, err := webhook.AddReplica(t.Context())
	cluster.Must(t, err)
	cluster.Eventually(t, func() error { return unless(lease() != first, "the Lease has not changed hands") })
	second.Kill()

	line.set(up)
	cluster.Must(t, replica.AwaitReady(t.Context()))
	load.awaitSteady()
	awaitNewRule(t, admin)
	admin.Delete("stack/review").Refused(t, "stack-destroy")
	replica.Kill()
	c.Admin.In(cluster.ReleaseNamespace).Delete("lease/" + cluster.ReleaseName).OK(t)
}

func unless(condition bool, problem string) error {
	if condition {
		return nil
	}
	return errors.New(problem)
}

// newRule is a Policy that refuses, in one namespace, a Stack named "late".
func newRule(namespace string) string {
	return fmt.Sprintf(`
apiVersion: pulwark.dev/v1alpha1
kind: Policy
metadata: {name: %[1]s}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  modules:
    late.rego: |
      package %[2]s.late
      deny contains "too late" if input.review.object.metadata.name == "late"
`, namespace, strings.ReplaceAll(namespace, "-", "_"))
}

func awaitNewRule(t *testing.T, admin *cluster.User) {
	t.Helper()
	cluster.Eventually(t, func() error { return admin.Apply(stack("late", "late", ""), client.DryRunAll).RefusedBy("late") })
	admin.Delete("policies.pulwark.dev/" + admin.Namespace).OK(t)
}

func awaitAudit(t *testing.T, webhook *cluster.Webhook) {
	t.Helper()
	cluster.Eventually(t, func() error {
		metrics, err := webhook.Metrics(t.Context())
		return errors.Join(err, unless(metrics.Sum("pulwark_audit_last_success_timestamp_seconds") > 0, "no audit has finished"))
	})
}

const up, down = true, false

// A line relays one replica's connections to the API server, and can be cut.
type line struct {
	kubeconfig string

	mutex       sync.Mutex
	up          bool
	connections []net.Conn
}

func newLine(t *testing.T, c *cluster.Cluster) *line {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	cluster.Must(t, err)
	l := &line{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), up: true}
	t.Cleanup(func() {
		_ = listener.Close()
		l.set(down)
	})

	account, err := c.ServiceAccount(t.Context(), cluster.ReleaseNamespace, cluster.ReleaseName, "")
	cluster.Must(t, err)
	config, err := clientcmd.LoadFromFile(account.Kubeconfig)
	cluster.Must(t, err)
	for _, server := range config.Clusters {
		server.Server = "https://" + listener.Addr().String()
	}
	cluster.Must(t, clientcmd.WriteToFile(*config, l.kubeconfig))

	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go l.relay(caller, strings.TrimPrefix(account.Config.Host, "https://"))
		}
	}()
	return l
}

func (l *line) relay(caller net.Conn, address string) {
	defer caller.Close()
	l.mutex.Lock()
	open := l.up
	l.connections = append(l.connections, caller)
	l.mutex.Unlock()
	if !open {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, caller)
	}()
	_, _ = io.Copy(caller, server)
}

// set ends every connection, and lets new ones through or not.
func (l *line) set(state bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, connection := range l.connections {
		_ = connection.Close()
	}
	l.up, l.connections = state, nil
}
