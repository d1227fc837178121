package resilience

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/pulwark/pulwark/test/cluster"
)

const everyOption = `
certificate: {mode: cert-manager}
metrics: {serviceMonitor: {enabled: true}, alerts: {enabled: true}, dashboard: {enabled: true}}
`

// execute runs a program with no cluster.
func execute(t *testing.T, stdin, path string, args ...string) cluster.Result {
	t.Helper()
	command := exec.CommandContext(t.Context(), path, args...)
	var stdout, stderr strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := command.Run()
	return cluster.Result{What: command.String(), Stdout: stdout.String(), Stderr: stderr.String(), Code: command.ProcessState.ExitCode(), Cause: err}
}

func template(t *testing.T, values string, args ...string) cluster.Result {
	t.Helper()
	tools, err := cluster.Tools(t.Context(), "helm")
	cluster.Must(t, err)
	return execute(t, values, filepath.Join(tools, "helm"), append([]string{
		"template", cluster.ReleaseName, cluster.Path(cluster.Chart), "--namespace", cluster.ReleaseNamespace, "--values=-",
	}, args...)...)
}

func render(t *testing.T, values string, args ...string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := cluster.Objects(template(t, values, args...).OK(t).Stdout)
	cluster.Must(t, err)
	return objects
}

// pick decodes the object of the given kind and name.
func pick[T any](t *testing.T, objects []*unstructured.Unstructured, kind, name string) T {
	t.Helper()
	index := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
		return object.GetKind() == kind && object.GetName() == name
	})
	if index < 0 {
		t.Fatalf("the chart has no %s %s", kind, name)
	}
	var typed T
	cluster.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(objects[index].Object, &typed))
	return typed
}

func TestTheChartRendersTheSameEveryTime(t *testing.T) {
	for _, values := range []string{"", everyOption} {
		first := template(t, values).OK(t).Omits(t, "caBundle:", "tls.key")
		if template(t, values).OK(t).Stdout != first.Stdout {
			t.Errorf("two renders differ, with the values %q", values)
		}
	}
}

func TestTheHooksNameEveryClusterScopedObjectOfTheChart(t *testing.T) {
	objects := render(t, everyOption+"fullnameOverride: guard")
	for _, kind := range []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"} {
		configuration := pick[struct {
			Metadata struct {
				Annotations map[string]string `json:"annotations"`
			} `json:"metadata"`
			Webhooks []any `json:"webhooks"`
		}](t, objects, kind, "guard")
		if from := configuration.Metadata.Annotations["cert-manager.io/inject-ca-from"]; from != cluster.ReleaseNamespace+"/guard" {
			t.Errorf("cert-manager would inject the %s from %q", kind, from)
		}
		hooks, err := json.Marshal(configuration.Webhooks)
		cluster.Must(t, err)
		for _, object := range objects {
			if object.GetNamespace() == "" && !strings.Contains(string(hooks), `\"`+object.GetName()+`\"`) {
				t.Errorf("the %s does not skip the %s %s", kind, object.GetKind(), object.GetName())
			}
		}
	}
}

func TestAMistakeInTheValuesIsNamed(t *testing.T) {
	for values, culprit := range map[string]string{
		"profil: restricted":                           "profil",
		"profile: strict":                              "/profile",
		"maxMode: off":                                 "/maxMode",
		"rules: {stack-destroy: warning}":              "/rules/stack-destroy",
		"rules: {stack-namespace: {allowed: [shop]}}":  "allowed",
		"webhook: {port: 443}":                         "/webhook/port",
		"certificate: {mode: secret}":                  "/certificate/secretName",
		"resources: {limits: {memory: 256M}}":          "/resources/limits/memory",
		"read: [{apiGroups: ['*'], resources: ['*']}]": "/read/0",
	} {
		template(t, values).Exits(t, 1).Says(t, culprit)
	}
}

func TestValuesReachThePod(t *testing.T) {
	pod := pick[appsv1.Deployment](t, render(t, `
hostNetwork: true
webhook: {port: 10250}
image: {repository: registry.example.com/pulwark, tag: "2.0"}
imagePullSecrets: [{name: registry}]
resources: {limits: {memory: 1Gi}}
priorityClassName: system-cluster-critical
`), "Deployment", cluster.ReleaseName).Spec.Template.Spec
	text, err := json.Marshal(pod)
	cluster.Must(t, err)
	cluster.Result{What: "the pod", Stdout: string(text)}.Says(t,
		`"hostNetwork":true`, `"--port=10250"`, `"containerPort":10250`, `"registry.example.com/pulwark:2.0"`,
		`"imagePullSecrets":[{"name":"registry"}]`, `{"name":"GOMEMLIMIT","value":"819MiB"}`,
		`"priorityClassName":"system-cluster-critical"`)
}

func TestThePodsMeetTheRestrictedStandard(t *testing.T) {
	c, _ := running(t)
	admin := c.Admin.In(c.Namespace(t, "pod-security.kubernetes.io/warn=restricted"))
	dryRun := func(values string) cluster.Result {
		manifest := template(t, values, "--namespace", admin.Namespace, "-s", "templates/deployment.yaml").OK(t).Stdout
		return admin.KubectlWith(manifest, "apply", "--server-side", "--dry-run=server", "-f", "-").OK(t)
	}
	dryRun("").Omits(t, "PodSecurity")
	dryRun("hostNetwork: true").Says(t, "PodSecurity")
}

const asPulwark = "--as=system:serviceaccount:" + cluster.ReleaseNamespace + ":" + cluster.ReleaseName

func TestTheAccountHoldsNoRightThatItDoesNotNeed(t *testing.T) {
	c, _ := running(t)
	for question, want := range map[string]string{
		"get secrets/pulwark-tls -n pulwark-system":    "yes",
		"get secrets/other -n pulwark-system":          "no",
		"list secrets -n pulwark-system":               "no",
		"create secrets -n pulwark-system":             "no",
		"get secrets/pulwark-tls -n default":           "no",
		"update mutatingwebhookconfigurations/pulwark": "yes",
		"update mutatingwebhookconfigurations/other":   "no",
		"list nodes":                          "no",
		"create exceptions.pulwark.dev":       "no",
		"update policies.pulwark.dev":         "no",
		"update stacks.pulumi.com -n default": "no",
	} {
		answer := c.Admin.Kubectl(append([]string{"auth", "can-i", asPulwark}, strings.Fields(question)...)...)
		if got := strings.TrimSpace(answer.Stdout); got != want {
			t.Errorf("can it %s? got %q, want %q", question, got, want)
		}
	}
}
