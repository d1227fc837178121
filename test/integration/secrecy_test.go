package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

const (
	marker = "zq7marker7qz"
	escape = "\x1b[2J"
	markup = "<script>alert(1)</script>"
)

// leaky has the marker in every field that can hold a credential, and hostile text in names.
func leaky() string {
	literal := "{type: Literal, literal: {value: " + marker + "}}"
	env := "[{name: DB_PASSWORD, value: " + marker + "}]"
	workspace := fmt.Sprintf(`{env: %[1]s, git: {url: 'https://ci:%[2]s@git.example.com/a'},
  stacks: [{name: api, config: [{key: db, secret: true, value: %[2]s}]}],
  podTemplate: {spec: {containers: [{name: pulumi, env: %[1]s}]}}}`, env, marker)
	return sample.Join(
		sample.Stack("api", fmt.Sprintf(`spec:
  projectRepo: https://ci:%[1]s@git.example.com/acme/api
  backend: postgres://pulumi:%[1]s@db.example.com/state
  config: {"github:token": ghp_%[1]s%[1]s%[1]s}
  secrets: {db: %[1]s, %[4]q: %[1]s, %[5]q: %[1]s}
  secretsRef: {db: %[2]s, unselected: {type: Secret, secret: {name: db, key: a}, literal: {value: %[1]s}}}
  envRefs: {PULUMI_ACCESS_TOKEN: %[2]s, PULUMI_BACKEND_URL: {type: Literal, literal: {value: 'https://ci:%[1]s@state.example.com'}}}
  gitAuth: {accessToken: %[2]s, sshAuth: {sshPrivateKey: %[2]s, password: %[2]s}, basicAuth: {userName: %[2]s, password: %[2]s}}
  workspaceTemplate: {spec: %[3]s}`, marker, literal, workspace, escape, markup)),
		sample.Workspace("direct", "spec: "+workspace),
		sample.Program("inline", "{db: {type: 'random:RandomPet', properties: {prefix: 'postgres://app:"+marker+"@db.example.com'}}}"),
		sample.Object("v1", "Secret", "vault", "metadata: {labels: {pulwark.dev/protect: 'yes'}}", "stringData: {password: "+marker+"}"),
	)
}

func TestSecretValuesGoNowhereAndHostileNamesStayText(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	c.Admin.Apply(sample.CRD("openreports.io", "reports", "Report", `spec: {versions: [{name: v1alpha1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`)).OK(t)
	// The allow-lists make rules speak of the addresses that hold the marker.
	const rules = "rules: {allowed-source: {parameters: {repos: ['https://example.org/*'], backends: ['s3://state']}}}"
	webhook := c.MustInstall(t, cluster.Release{Values: "{profile: restricted, " + rules + ", read: [{apiGroups: [''], resources: [secrets]}]}"})
	admin := c.Admin.In(c.Namespace(t))
	file := tempFile(t, "leaky.yaml", leaky())
	policy := tempFile(t, "policy.yaml", sample.Object("pulwark.dev/v1alpha1", "Policy", "strict", restricted, "spec: {"+rules+"}"))
	outputs := map[string]string{}

	// Client-side apply copies each object into its last-applied annotation.
	outputs["a denial"] = admin.Kubectl("apply", "-f", file).Refused(t, "plaintext-secret", "allowed-source", "protect-label").Output()
	c.BreakGlass(t).In(admin.Namespace).Kubectl("apply", "-f", file).OK(t)
	outputs["a warning"] = admin.Patch(apiStack, "spec: {branch: next}").OK(t).Says(t, "plaintext-secret").Output()
	admin.Patch("secrets/vault", sample.Protected).OK(t)
	outputs["a Secret's denial"] = admin.Delete("secrets/vault").Refused(t, "protected-delete").Output()
	outputs["a Namespace's denial"] = admin.Delete("namespaces/"+admin.Namespace).Refused(t, "cascade-delete").Says(t, "vault").Output()

	for _, format := range []string{"text", "json", "sarif", "junit", "github"} {
		outputs["check -o "+format] = admin.Pulwark("check", "--policy", policy, "-o", format, file).Exits(t, 1).Says(t, "plaintext-secret").Output()
	}
	stored := admin.Kubectl("get", apiStack, "secrets/vault", "--output=yaml").OK(t).Says(t, marker, "last-applied").Stdout
	outputs["check --explain"] = admin.PulwarkWith(stored+"\n---\n"+sample.Join(strings.Split(leaky(), "\n---\n")[1:3]...), "check", "--explain", "-").Exits(t, 1).Output()
	for _, format := range []string{"text", "json", "sarif", "junit", "github", "html"} {
		outputs["audit -o "+format] = admin.Pulwark("audit", "--policy", policy, "-o", format).Exits(t, 1).Says(t, "plaintext-secret").Output()
	}
	outputs["Events"] = awaitOutput(t, events(admin), "plaintext-secret", "protected-delete")
	outputs["kubectl get events"] = admin.Kubectl("get", "events").OK(t).Output()
	outputs["a report"] = awaitOutput(t, func() cluster.Result { return admin.Kubectl("get", "reports.openreports.io", "--output=yaml") }, "plaintext-secret")
	metrics, err := webhook.Metrics(t.Context())
	cluster.Must(t, err)
	outputs["metrics"] = string(metrics)
	awaitLog(t, webhook, "plaintext-secret")
	outputs["the log"] = webhook.Logs()

	const encodedMarker = "enE3bWFya2VyN3F6" // As a Secret's data holds it.
	for name, output := range outputs {
		for line := range strings.Lines(output) {
			if strings.Contains(line, marker) || strings.Contains(line, encodedMarker) || strings.Contains(line, escape) {
				t.Errorf("%s holds %q", name, line)
			}
		}
	}
	for _, name := range []string{"audit -o html", "audit -o junit", "check -o junit"} {
		if strings.Contains(outputs[name], markup) || !strings.Contains(outputs[name], "alert(1)") {
			t.Errorf("%s does not show markup as text", name)
		}
	}
}

func TestByDefaultPulwarkCannotReadSecrets(t *testing.T) {
	c, admin := shared.Enter(t)
	account, err := c.ServiceAccount(t.Context(), cluster.ReleaseNamespace, cluster.ReleaseName, "")
	cluster.Must(t, err)
	account.In(admin.Namespace).Kubectl("get", "configmaps").OK(t)
	account.In(admin.Namespace).Kubectl("get", "secrets").Refused(t).Says(t, "forbidden")
}
