package integration

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

const (
	crowd           = 10_000
	crowdNamespaces = 100
)

// fill stores ten thousand objects, spread over the namespaces team-0 to team-99.
func fill(b *testing.B, c *cluster.Cluster, manifest func(i int) string, options ...client.CreateOption) {
	b.Helper()
	inParallel(b, crowd, func(i int) error {
		objects, err := cluster.Objects(manifest(i))
		if err != nil {
			return err
		}
		objects[0].SetNamespace(fmt.Sprint("team-", i%crowdNamespaces))
		return c.Admin.Client.Create(b.Context(), objects[0], options...)
	})
}

func inParallel(b *testing.B, n int, do func(i int) error) {
	b.Helper()
	var group errgroup.Group
	group.SetLimit(16)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	cluster.Must(b, group.Wait())
}

func BenchmarkAudit(b *testing.B) {
	c := cluster.New(b, cluster.Options{})
	for i := range crowdNamespaces {
		name := fmt.Sprint("team-", i)
		c.Admin.In(name).Apply(sample.Join(sample.Object("v1", "Namespace", name), sample.Object("v1", "ServiceAccount", "deployer"))).OK(b)
	}
	command := func(checked int) func(*testing.B) {
		return func(b *testing.B) {
			before := commandsCPU(b)
			for b.Loop() {
				c.Admin.Pulwark("audit").Exits(b, 1).Says(b, fmt.Sprintf("%d checked: %d denials, %d warnings", checked, crowd/100, crowd/10))
			}
			b.ReportMetric((commandsCPU(b)-before).Seconds()/float64(b.N), "cpu-s/op")
		}
	}

	fill(b, c, func(i int) string {
		changes := []string{fmt.Sprintf("spec: {stack: acme/app-%d/prod, envRefs: {PULUMI_ACCESS_TOKEN: {type: Secret, secret: {name: pulumi, key: token}}}}", i)}
		if i%10 == 0 {
			changes = append(changes, sample.Armed)
		}
		if i%100 == 1 {
			changes = append(changes, "spec: {envRefs: {DB_PASSWORD: {type: Literal, literal: {value: pasted-by-mistake}}}}")
		}
		return sample.Stack(fmt.Sprint("app-", i), changes...)
	})
	b.Run("stacks", command(crowd))

	fill(b, c, func(i int) string { return sample.ConfigMap(fmt.Sprint("settings-", i), "data: {level: debug}") })
	fill(b, c, func(i int) string {
		return sample.Object("v1", "Pod", fmt.Sprint("web-", i), "spec: {serviceAccountName: deployer, containers: [{name: app, image: app}]}")
	})
	b.Run("and others' ConfigMaps and Pods", command(crowd))

	fill(b, c, func(i int) string { return sample.Claim(fmt.Sprint("data-", i)) }, cluster.AsPulumi)
	b.Run("and Pulumi's claims", command(2*crowd))

	fill(b, c, func(i int) string { return sample.Deployment(fmt.Sprint("web-", i), "spec: {paused: true}") }, cluster.AsPulumi)
	b.Run("and Pulumi's Deployments", command(3*crowd))

	b.Run("in the server", func(b *testing.B) {
		webhook := c.MustInstall(b, cluster.Release{Values: "auditIntervalSeconds: 1"})
		leader := leaderOf(b, webhook)
		began, before := time.Now(), cpuOf(b, leader)
		for b.Loop() { // one rest and one audit
			for previous := lastAuditOf(b, leader); lastAuditOf(b, leader) == previous; {
				<-time.After(time.Second)
			}
		}
		b.ReportMetric((cpuOf(b, leader)-before).Seconds()/time.Since(began).Seconds(), "cores")
		b.ReportMetric(megabytesOf(b, leader, "VmHWM"), "peak-MB")
	})
}

func BenchmarkTenThousandDenials(b *testing.B) {
	c := cluster.New(b, cluster.Options{})
	replica := c.MustInstall(b, cluster.Release{}).Replicas()[0]
	admin, sent := c.Admin.In(c.Namespace(b)), 0
	deny := func() (megabytes float64) {
		// Each has a name of its own, so that no two Events can be folded into one.
		inParallel(b, crowd, func(i int) error {
			return admin.Apply(sample.Stack(fmt.Sprint("api-", sent+i), pastedToken)).RefusedBy("plaintext-secret")
		})
		sent += crowd
		return megabytesOf(b, replica, "VmRSS")
	}

	began := time.Now()
	warm := deny() // the heap reaches its working size
	after := warm
	for b.Loop() {
		after = deny()
	}
	events, err := admin.Clientset.CoreV1().Events(admin.Namespace).List(b.Context(), metav1.ListOptions{})
	cluster.Must(b, err)
	// A namespace has a burst of 100, and one more each second.
	if most := 101 + int(time.Since(began).Seconds()); len(events.Items) == 0 || len(events.Items) > most {
		b.Errorf("%d denials left %d Events, want 1 to %d", sent, len(events.Items), most)
	}
	if after > 1.2*warm {
		b.Errorf("memory grew from %.0f MB to %.0f MB", warm, after)
	}
	b.ReportMetric(float64(sent), "denials")
	b.ReportMetric(float64(len(events.Items)), "events")
	b.ReportMetric(warm, "MB-before")
	b.ReportMetric(after, "MB-after")
}

// commandsCPU is the processor time of the commands that have ended, which a busy machine distorts less than the clock.
func commandsCPU(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	cluster.Must(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func lastAuditOf(b *testing.B, replica *cluster.Replica) float64 {
	b.Helper()
	metrics, err := replica.Metrics(b.Context())
	cluster.Must(b, err)
	return metrics.Sum(lastAudit)
}

func cpuOf(b *testing.B, replica *cluster.Replica) time.Duration {
	b.Helper()
	const tick, beforeTheTimes = 10 * time.Millisecond, `\)(?: \S+){11}`
	return tick * time.Duration(fromProc(b, replica, "stat", beforeTheTimes+` (\d+)`)+fromProc(b, replica, "stat", beforeTheTimes+` \d+ (\d+)`))
}

func megabytesOf(tb testing.TB, replica *cluster.Replica, field string) float64 {
	tb.Helper()
	return float64(fromProc(tb, replica, "status", field+`:\s*(\d+)`)) * 1024 / 1e6
}

func fromProc(tb testing.TB, replica *cluster.Replica, file, pattern string) int {
	tb.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", replica.PID(), file))
	if err != nil {
		tb.Skip("only Linux tells what a process uses: ", err)
	}
	number, err := strconv.Atoi(string(regexp.MustCompile(pattern).FindSubmatch(text)[1]))
	cluster.Must(tb, err)
	return number
}
