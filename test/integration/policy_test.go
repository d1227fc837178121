package integration

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// refuseAll is a rule that refuses every Stack with the message.
func refuseAll(name, message string) string {
	return fmt.Sprintf("package acme.%s\n\ndeny contains %q\n", name, message)
}

func tryStack(user *cluster.User, changes ...string) cluster.Result {
	return user.Apply(sample.Stack("api", changes...), client.DryRunAll)
}

func TestANewRuleIsTestedAppliedAndRelaxedForOneNamespace(t *testing.T) {
	c, admin := shared.Enter(t, "guide=followed")
	relaxed := admin.In(c.Namespace(t, "guide=followed"))
	dir := t.TempDir()
	admin.Run(cluster.Command{Dir: dir, Args: []string{"sh", "-c", "pulwark new require-refresh && pulwark test ."}}).OK(t)

	rule := sample.Module("require_refresh.rego", readFile(t, filepath.Join(dir, "require_refresh.rego")))
	c.Enforce(t, sample.Object("pulwark.dev/v1alpha1", "Policy", "guide", rule, "spec: {namespaceSelector: {matchLabels: {guide: followed}}}"))
	tryStack(admin).Refused(t, "require-refresh")
	tryStack(relaxed).Refused(t, "require-refresh")

	c.Enforce(t, sample.Policy(relaxed.Namespace, "spec: {priority: 10, rules: {require-refresh: {mode: warn}}}"))
	tryStack(relaxed).Warned(t, "require-refresh")
	tryStack(admin).Refused(t, "require-refresh")
}

func TestMaxModeCapsEveryRuleForARollOut(t *testing.T) {
	c, admin := shared.Enter(t)
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {maxMode: audit}"))
	tryStack(admin, pastedToken).Warned(t)
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {maxMode: warn}"))
	tryStack(admin, pastedToken).Warned(t, "plaintext-secret")
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {maxMode: enforce}"))
	tryStack(admin, pastedToken).Refused(t, "plaintext-secret")
}

func TestStackDefaultsFillOnlyWhatIsAbsent(t *testing.T) {
	c, admin := shared.Enter(t)
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {rules: {stack-defaults: {parameters: {refresh: true, branch: stable}}}}"))
	admin.Apply(sample.Stack("api")).OK(t)
	stack := admin.Get(t, apiStack)
	if cluster.Field(stack, "spec", "refresh") != "true" || cluster.Field(stack, "spec", "branch") != "main" {
		t.Errorf("want refresh added and the branch kept, got %v", stack.Object["spec"])
	}
}

func TestAPolicyWithAMistakeIsRefusedWithItsCause(t *testing.T) {
	_, admin := shared.Enter(t)
	for mistake, cause := range map[string]string{
		sample.Module("typo.rego", "package acme.typo\n\ndeny contains nonsense(1)\n"):              "typo.rego:3",
		sample.Module("input.rego", "package acme.x\n\ndeny contains 'no' if input.request.object"): "input.rego:3",
		"spec: {rules: {stack-destroyy: {mode: warn}}}":                                             "stack-destroyy",
		"spec: {rules: {target-namespace: {parameters: {allowed: 3}}}}":                             "allowed",
	} {
		mistake = strings.ReplaceAll(mistake, "'", "`")
		admin.Apply(sample.Policy(admin.Namespace, mistake)).Exits(t, 400).Says(t, cause)
	}
}

func TestABrokenPolicyKeepsItsRulesAcrossARestartAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	webhook := c.MustInstall(t, cluster.Release{})
	admin, neighbour := c.Admin.In(c.Namespace(t)), c.Admin.In(c.Namespace(t))
	c.Enforce(t, sample.Policy(admin.Namespace, sample.Module("freeze.rego", refuseAll("freeze", "frozen"))))

	c.BreakGlass(t).Apply(sample.Policy(admin.Namespace, sample.Module("freeze.rego", "package acme.freeze\n\ndeny contains"))).OK(t)
	if message := c.AwaitPolicy(t, admin.Namespace, metav1.ConditionFalse); !strings.Contains(message, "freeze.rego") {
		t.Errorf("the status does not name the module: %s", message)
	}
	tryStack(admin).Refused(t, "freeze")

	webhook.Kill()
	_, err := webhook.AddReplica(t.Context())
	cluster.Must(t, errors.Join(err, webhook.AwaitServing(t.Context())))
	tryStack(admin).Refused(t, "freeze")
	tryStack(neighbour).OK(t)
	tryStack(neighbour, pastedToken).Refused(t, "plaintext-secret")

	admin.Delete("policies.pulwark.dev/" + admin.Namespace).OK(t)
	cluster.Eventually(t, func() error { return tryStack(admin).Err() })
}

func TestReloadsUnderLoadDropNoRequestAndNeverServeHalfASet(t *testing.T) {
	t.Parallel()
	// Each source has a pair of rules, which give their source and version as their message.
	pair := func(source string, version int) string {
		message := fmt.Sprint(source, " version ", version)
		return fmt.Sprintf("modules: {left.rego: %q, right.rego: %q}", refuseAll(source+"_left", message), refuseAll(source+"_right", message))
	}
	c := cluster.New(t, cluster.Options{})
	webhook := c.MustInstall(t, cluster.Release{Values: pair("chart", 0)})
	admin := c.Admin.In(c.Namespace(t))
	c.Enforce(t, sample.Policy(admin.Namespace, "spec: {"+pair("policy", 0)+"}"))
	try := func() cluster.Result { return tryStack(admin) }

	var stop atomic.Bool
	var load sync.WaitGroup
	defer load.Wait()
	defer stop.Store(true)
	for range 2 {
		load.Go(func() {
			for !stop.Load() {
				answer := try()
				if found := answer.Findings(); len(found) != 4 || found[0].Text != found[1].Text || found[2].Text != found[3].Text {
					t.Errorf("want each pair at one version, got: %s", answer.Output())
					return
				}
			}
		})
	}

	for version := 1; version <= 3; version++ {
		admin.Apply(sample.Policy(admin.Namespace, "spec: {"+pair("policy", version)+"}")).OK(t)
		awaitOutput(t, try, fmt.Sprint("policy version ", version))
	}
	// The chart's values reach the running replica as a mounted file.
	cluster.Must(t, webhook.Upgrade(t.Context(), pair("chart", 1)))
	awaitOutput(t, try, "chart version 1")
}
