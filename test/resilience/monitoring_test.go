package resilience

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
)

type ruleFile struct {
	Groups []ruleGroup `json:"groups"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func alerts(t *testing.T) ruleFile {
	t.Helper()
	return pick[struct {
		Spec ruleFile `json:"spec"`
	}](t, render(t, everyOption), "PrometheusRule", cluster.ReleaseName).Spec
}

// panels are the dashboard's queries as recording rules, with Grafana's variables filled in.
func panels(t *testing.T) ruleFile {
	t.Helper()
	text := pick[corev1.ConfigMap](t, render(t, everyOption), "ConfigMap", cluster.ReleaseName+"-dashboard").Data["pulwark.json"]
	var dashboard struct{ Panels []struct{ Targets []rule } }
	cluster.Must(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "$__rate_interval", "5m")), &dashboard))
	group := ruleGroup{Name: "dashboard"}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			group.Rules = append(group.Rules, rule{Record: fmt.Sprint("query", len(group.Rules)), Expr: target.Expr})
		}
	}
	if len(group.Rules) == 0 {
		t.Fatal("the dashboard has no query")
	}
	return ruleFile{Groups: []ruleGroup{group}}
}

func promtool(t *testing.T, stdin string, args ...string) cluster.Result {
	t.Helper()
	path, err := exec.LookPath("promtool")
	if err != nil {
		t.Skip("needs promtool on PATH")
	}
	return execute(t, stdin, path, args...)
}

func writeRules(t *testing.T, rules ruleFile) string {
	t.Helper()
	text, err := json.Marshal(rules)
	cluster.Must(t, err)
	path := filepath.Join(t.TempDir(), "rules.json")
	cluster.Must(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestEachAlertFiresOnItsFaultAndNoneInGoodHealth(t *testing.T) {
	rules := alerts(t)
	cases, err := os.ReadFile("testdata/alerts.yaml")
	cluster.Must(t, err)
	for _, rule := range rules.Groups[0].Rules {
		if !strings.Contains(string(cases), `alertname="`+rule.Alert+`"`) {
			t.Errorf("no case makes %s fire", rule.Alert)
		}
	}
	path := filepath.Join(filepath.Dir(writeRules(t, rules)), "cases.yaml")
	cluster.Must(t, os.WriteFile(path, cases, 0o600))
	promtool(t, "", "test", "rules", path).OK(t)
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	promtool(t, "", "check", "rules", writeRules(t, panels(t))).OK(t)
}

func TestTheServiceMonitorLeadsToThePortThatServesMetrics(t *testing.T) {
	objects := render(t, "metrics: {port: 9100, serviceMonitor: {enabled: true}}")
	monitor := pick[struct {
		Spec struct {
			Selector  metav1.LabelSelector `json:"selector"`
			Endpoints []map[string]string  `json:"endpoints"`
		} `json:"spec"`
	}](t, objects, "ServiceMonitor", cluster.ReleaseName).Spec
	service := pick[corev1.Service](t, objects, "Service", cluster.ReleaseName)
	pod := pick[appsv1.Deployment](t, objects, "Deployment", cluster.ReleaseName).Spec.Template

	selects := func(selector, set labels.Set) bool { return len(selector) > 0 && selector.AsSelector().Matches(set) }
	if !selects(monitor.Selector.MatchLabels, service.Labels) || !selects(service.Spec.Selector, pod.Labels) {
		t.Error("the selectors do not lead to the pods")
	}
	container, endpoint := pod.Spec.Containers[0], monitor.Endpoints[0]
	for _, exposed := range service.Spec.Ports {
		for _, port := range container.Ports {
			if exposed.Name == endpoint["port"] && exposed.TargetPort.StrVal == port.Name && endpoint["path"] == "/metrics" &&
				slices.Contains(container.Args, fmt.Sprint("--metrics-address=:", port.ContainerPort)) {
				return
			}
		}
	}
	t.Errorf("the endpoint %v does not lead to the metrics", endpoint)
}

var (
	selectorPattern = regexp.MustCompile(`(pulwark_\w+)\{([^}]*)\}`)
	groupingPattern = regexp.MustCompile(`by \(([^)]*)\)`)
	// Prometheus adds these when it scrapes.
	targetLabelPattern = regexp.MustCompile(`^(namespace|job)=`)
)

const failingRule = `
apiVersion: pulwark.dev/v1alpha1
kind: Policy
metadata: {name: %[1]s}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  modules:
    failing.rego: |
      package acme.failing
      deny contains "never" if to_number(input.review.object.metadata.name) > 0
`

func TestAlertsAndPanelsAskOnlyForSeriesThatAreExported(t *testing.T) {
	c, webhook := running(t)
	admin := c.Admin.In(c.Namespace(t))
	// Some series exist only once there is something to count.
	admin.Apply(stack("armed", admin.Namespace, armed)).OK(t)
	c.As(t, "rescuer", "system:masters", "pulwark:break-glass").In(admin.Namespace).Apply(stack("leaky", admin.Namespace+"-leaky", leaky)).OK(t)
	admin.Apply(fmt.Sprintf(failingRule, admin.Namespace)).OK(t)
	cluster.Eventually(t, func() error { return admin.Apply(stack("web", "web", ""), client.DryRunAll).RefusedBy("failing") })
	admin.Apply(stack("web", "web", "")).Refused(t, "failing")
	admin.Delete("policies.pulwark.dev/" + admin.Namespace).OK(t)

	rules := slices.Concat(alerts(t).Groups[0].Rules, panels(t).Groups[0].Rules)
	cluster.Eventually(t, func() error {
		metrics, err := webhook.Metrics(t.Context())
		errs := []error{err}
		for _, rule := range rules {
			errs = append(errs, exported(metrics, rule.Expr))
		}
		return errors.Join(errs...)
	})

	metrics, err := webhook.Replicas()[0].Metrics(t.Context())
	cluster.Must(t, err)
	var ours strings.Builder
	for line := range strings.Lines(string(metrics)) {
		if strings.Contains(line, "pulwark_") {
			ours.WriteString(line)
		}
	}
	t.Run("and promtool finds no fault with them", func(t *testing.T) { promtool(t, ours.String(), "check", "metrics").OK(t) })
}

// exported checks that each metric of a query has a series with the labels that the query matches or groups by.
func exported(metrics cluster.Metrics, query string) error {
	for _, selector := range selectorPattern.FindAllStringSubmatch(query, -1) {
		wanted := strings.Split(selector[2], ", ")
		for _, grouping := range groupingPattern.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(grouping[1], ", ") {
				wanted = append(wanted, label+"=")
			}
		}
		wanted = slices.DeleteFunc(wanted, targetLabelPattern.MatchString)
		if !slices.ContainsFunc(strings.Split(string(metrics), "\n"), func(line string) bool {
			return (strings.HasPrefix(line, selector[1]+"{") || strings.HasPrefix(line, selector[1]+" ")) &&
				!slices.ContainsFunc(wanted, func(label string) bool { return !strings.Contains(line, label) })
		}) {
			return fmt.Errorf("no %s has the labels %v, for: %s", selector[1], wanted, query)
		}
	}
	return nil
}
