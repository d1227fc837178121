package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// The two pipelines of docs/previews.md.
const (
	checkThenUp = "pulumi preview --json | pulwark check - && pulumi up --yes"
	planThenUp  = "pulumi stack export --file state.json && pulumi preview --save-plan plan.json && " +
		"pulwark check --state state.json plan.json && PULUMI_EXPERIMENTAL=true pulumi up --yes --plan plan.json"
)

// versions lists the namespace's ConfigMaps, Secrets and claims, so that any change to them shows.
func versions(t *testing.T, user *cluster.User) string {
	t.Helper()
	return user.Kubectl("get", "configmaps,secrets,persistentvolumeclaims",
		"--output=custom-columns=:.metadata.name,:.metadata.uid,:.metadata.resourceVersion").OK(t).Stdout
}

// chartProject deploys a chart with these templates, and returns the function that sets its value enabled.
func chartProject(t *testing.T, user *cluster.User, templates string) (*cluster.Project, func(enabled bool)) {
	t.Helper()
	program := func(enabled bool) string {
		return programIn(user.Namespace, fmt.Sprintf(
			"  web: {type: 'kubernetes:helm.sh/v4:Chart', properties: {chart: ./web, namespace: %s, values: {enabled: %t}}}\n",
			user.Namespace, enabled))
	}
	project := user.Pulumi(t, program(true))
	project.WriteFile(t, "web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	project.WriteFile(t, "web/templates/all.yaml", "{{ if .Values.enabled }}\n"+templates+"\n{{ end }}\n")
	project.Shell(checkThenUp).OK(t)
	return project, func(enabled bool) { project.SetProgram(t, program(enabled)) }
}

func TestAChartThatLosesAllItsResourcesIsStoppedBeforeAnyGoes(t *testing.T) {
	_, admin := shared.Enter(t)
	project, enable := chartProject(t, admin, sample.Join(sample.ConfigMap("api"), sample.ConfigMap("worker")))
	before := versions(t, admin)

	enable(false)
	refusal := project.Shell(checkThenUp).Exits(t, 1).Refused(t, "mass-delete")
	project.Shell(planThenUp).Exits(t, 1).Refused(t, "mass-delete")
	project.Shell("PULUMI_ENABLE_STREAMING_JSON_PREVIEW=true "+checkThenUp).Exits(t, 1).Refused(t, "mass-delete")
	if after := versions(t, admin); after != before {
		t.Fatalf("the cluster changed from\n%s\nto\n%s", before, after)
	}

	_, flags, _ := strings.Cut(refusal.Findings()[0].Text, "check again with ")
	project.Shell(strings.Replace(checkThenUp, "check -", "check - "+flags, 1)).OK(t)
	admin.AwaitGone(t, "configmaps/api")
}

func TestUnprotectingAndReplacingAtOnceIsStoppedBeforeAnythingChanges(t *testing.T) {
	_, admin := shared.Enter(t)
	settings := func(value string) string {
		return declare("settings", sample.ConfigMap("settings", autoNamed, "data: {value: "+value+"}"), pulumiProtect)
	}
	app := deploy(t, admin, settings("old"))
	before := versions(t, admin)

	app.edit(t, strings.Replace(settings("new"), `"protect":true`, `"protect":false`, 1))
	app.Shell(checkThenUp).Exits(t, 1).Refused(t, "protected-step").Says(t, "data.value")
	app.Shell(planThenUp).Exits(t, 1).Refused(t, "protected-step")
	if after := versions(t, admin); after != before {
		t.Fatalf("the cluster changed from\n%s\nto\n%s", before, after)
	}

	app.edit(t, strings.Replace(settings("old"), `"protect":true`, `"protect":false`, 1))
	app.Shell(planThenUp).OK(t).Says(t, "[protected-step]", "would lose protection")
}

func TestAChartThatMakesNewCertificatesOnEveryRunPasses(t *testing.T) {
	_, admin := shared.Enter(t)
	project, _ := chartProject(t, admin, `{{ $ca := genCA "web" 365 }}
apiVersion: v1
kind: Secret
metadata: {name: web-tls}
stringData: {ca.crt: {{ quote $ca.Cert }}, ca.key: {{ quote $ca.Key }}}`)
	uid := admin.Get(t, "secrets/web-tls").GetUID()

	project.Shell(checkThenUp).OK(t).Omits(t, "deny:", "PRIVATE KEY")
	if admin.Get(t, "secrets/web-tls").GetUID() == uid {
		t.Fatal("the Secret was not replaced, so the check had nothing to let pass")
	}
}

func TestADeleteThatPulumiDoesNotShowIsFoundWithTheState(t *testing.T) {
	_, admin := shared.Enter(t)
	class := func(name string) string {
		return declare("settings", sample.ConfigMap("settings", "data: {class: "+name+"}"))
	}
	app := deploy(t, admin, class("fast"), declare("orders", sample.Claim("orders", "spec: {storageClassName: '${settings.data.class}'}")))

	app.edit(t, class("slow"))
	app.Shell("pulumi preview --json | pulwark check -").OK(t).Says(t, "--show-replacement-steps")
	app.Shell("pulumi preview --json --show-replacement-steps | pulwark check -").Refused(t, "data-loss-step")
	app.Shell("pulumi stack export --file state.json && pulumi preview --json | pulwark check --state state.json -").Refused(t, "data-loss-step")
}

func TestAProviderUpgradeMayNotReplaceAProtectedResourceGroupByImport(t *testing.T) {
	_, admin := shared.Enter(t)
	program := func(version, id string) string {
		return fmt.Sprintf(`resources:
  core:
    type: azure-native:resources:ResourceGroup
    properties: {location: westeurope}
    options: {protect: true, version: %s, import: /subscriptions/0/%s/core}
`, version, id)
	}
	project := admin.Pulumi(t, program("2.90.0", "resourcegroups"))
	build := exec.CommandContext(t.Context(), "go", "build",
		"-o", filepath.Join(project.Dir, "pulumi-resource-azure-native"), "test/e2e/testdata/azure-native/main.go")
	build.Dir = cluster.Path("") // the product's module has Pulumi's sdk
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	const withProvider = `PATH=$PWD:$PATH; `
	project.Shell(withProvider + checkThenUp).OK(t)

	project.SetProgram(t, program("3.0.0", "resourceGroups"))
	project.Shell(withProvider+"pulumi preview --json --show-replacement-steps").OK(t).Says(t, "import-replacement")
	for _, pipeline := range []string{checkThenUp, planThenUp} {
		refusal := project.Shell(withProvider+pipeline).Exits(t, 1).Refused(t, "protected-step")
		if !slices.ContainsFunc(refusal.Findings(), func(f cluster.Finding) bool {
			return f.Rule == "protected-step" && strings.Contains(f.Text, "azure-native provider changes from default_2_90_0 to default_3_0_0")
		}) {
			t.Errorf("the provider change is not named:\n%s", refusal.Output())
		}
	}
}

const protectLine = "pulumi stack export | pulwark protect --state - "

// deployOwnStack is deploy on a stack that no other test shares the name of, since --prune goes by that name.
func deployOwnStack(t *testing.T, user *cluster.User, resources ...string) app {
	t.Helper()
	a := app{user.Pulumi(t, programIn(user.Namespace, resources...)), user.Namespace}
	a.Run("stack", "init", user.Namespace).OK(t)
	a.Up().OK(t)
	return a
}

func TestProtectCarriesPulumisOptionIntoTheClusterWithoutDrift(t *testing.T) {
	_, admin := shared.Enter(t)
	kept := func(name string, changes ...string) string {
		return declare(name, sample.ConfigMap(name, changes...), pulumiProtect)
	}
	others := []string{
		declare("plain", sample.ConfigMap("plain")), kept("remade"), kept("gone"),
		kept("scratch", sample.Disposable), kept("own", sample.Protected),
	}
	app := deployOwnStack(t, admin, append(others, kept("settings"))...)
	admin.Kubectl("delete", "configmap", "remade", "gone").OK(t)
	admin.Apply(sample.ConfigMap("remade")).OK(t)
	subject := func(name string) string { return "ConfigMap " + admin.Namespace + "/" + name }

	before := versions(t, admin)
	app.Shell(protectLine+"--dry-run").OK(t).Says(t, "labelled: "+subject("settings"))
	if after := versions(t, admin); after != before {
		t.Fatalf("a dry run changed the cluster from\n%s\nto\n%s", before, after)
	}

	app.Shell(protectLine).OK(t).Omits(t, subject("plain")).Says(t,
		"labelled: "+subject("settings"), "unchanged: "+subject("own"), "skipped: "+subject("scratch"),
		"not found: "+subject("gone"), "not found: "+subject("remade"), "another uid")
	admin.Kubectl("delete", "configmap", "settings").Refused(t, "protected-delete")
	admin.Kubectl("delete", "configmap", "remade").OK(t)

	before = versions(t, admin)
	app.Shell(protectLine+"--prune").OK(t).Says(t, "unchanged: "+subject("settings"))
	if after := versions(t, admin); after != before {
		t.Fatalf("a second run changed the cluster from\n%s\nto\n%s", before, after)
	}

	app.Up("--refresh").OK(t) // makes the deleted two again
	app.Shell(protectLine).OK(t)
	app.Run("preview", "--refresh", "--expect-no-changes").OK(t)

	// The label is the live object's now, and an update that leaves it alone does not lift it.
	app.edit(t, append(others, kept("settings", "metadata: {labels: {team: shop}}"))...)
	app.Shell(checkThenUp).OK(t)
}

func TestPruneLiftsOnlyTheLabelsThatProtectSet(t *testing.T) {
	_, admin := shared.Enter(t)
	project := deployOwnStack(t, admin,
		declare("ours", sample.ConfigMap("ours"), pulumiProtect), declare("theirs", sample.ConfigMap("theirs"), pulumiProtect))
	admin.Kubectl("label", "configmap", "theirs", "pulwark.dev/protect=true").OK(t)
	project.Shell(protectLine).OK(t)

	project.Run("state", "unprotect", "--all", "--yes").OK(t)
	project.Shell(protectLine).OK(t)
	project.Shell(protectLine+"--prune --dry-run").OK(t).Says(t, "lifted: ConfigMap")
	admin.Kubectl("delete", "configmap", "ours").Refused(t, "protected-delete")

	project.Shell(protectLine+"--prune").OK(t).Says(t, "lifted: ConfigMap "+admin.Namespace+"/ours").Omits(t, "theirs")
	admin.Kubectl("get", "exceptions.pulwark.dev", "--output=yaml").OK(t).Omits(t, "app/"+admin.Namespace)
	admin.Kubectl("delete", "configmap", "ours").OK(t)
	admin.Kubectl("delete", "configmap", "theirs").Refused(t, "protected-delete")
}
