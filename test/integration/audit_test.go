package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// audited is the JSON output of audit, with each entry as one line.
func audited(t *testing.T, result cluster.Result) (findings, objects, armed []string) {
	t.Helper()
	var report struct {
		Findings []struct{ Subject, Rule, Action string }
		Estate   struct {
			Objects []struct{ Subject, Level, Stack string }
			Armed   []struct {
				Subject string
				Lacks   []string
			}
		}
	}
	cluster.Must(t, json.Unmarshal([]byte(result.Stdout), &report))
	for _, f := range report.Findings {
		findings = append(findings, f.Subject+" "+f.Rule+" "+f.Action)
	}
	for _, o := range report.Estate.Objects {
		objects = append(objects, strings.Join(strings.Fields(o.Subject+" "+o.Level+" "+o.Stack), " "))
	}
	for _, a := range report.Estate.Armed {
		armed = append(armed, fmt.Sprint(a.Subject, " ", a.Lacks))
	}
	return findings, objects, armed
}

func sameLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAuditNeedsOnlyAKubeconfig(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{NoOperator: true})
	c.Admin.Pulwark("audit").OK(t).Says(t, "operator is not installed", "0 checked")
	cluster.Must(t, c.InstallOperator(t.Context()))
	in := func(name string, changes ...string) *cluster.User {
		c.Admin.Apply(sample.Object("v1", "Namespace", name, changes...)).OK(t)
		return c.Admin.In(name)
	}
	audit := func(user *cluster.User, args ...string) cluster.Result {
		return user.Pulwark(append([]string{"audit", "-o", "json"}, args...)...)
	}

	t.Run("it shows levels, creators and what a destroy lacks", func(t *testing.T) {
		c.NeedsControllers(t)
		shop, vault := in("shop"), in("vault", sample.Protected)
		shop.Apply(sample.Join(
			sample.Stack("api", sample.Armed), sample.Stack("review", sample.Armed, sample.Disposable, "spec: {serviceAccountName: reviewer}"),
			sample.Object("v1", "ServiceAccount", "reviewer"), sample.Claim("by-hand"),
			sample.Object("v1", "Secret", "key", sample.Protected, "stringData: {key: pasted-by-mistake}"),
		)).OK(t)
		shop.Apply(sample.Claim("orders", "metadata: {annotations: {pulwark.dev/stack: shop/api}}"), cluster.AsPulumi).OK(t)
		vault.Apply(sample.Join(sample.Claim("by-hand"), sample.ConfigMap("settings"))).OK(t)
		shop.Bind(t, "orders")
		shop.Bind(t, "by-hand")
		vault.Bind(t, "by-hand")

		_, objects, armed := audited(t, audit(c.Admin).OK(t).Omits(t, "pasted-by-mistake"))
		sameLines(t, objects, "Namespace vault protected", "PersistentVolumeClaim shop/orders guarded shop/api", "Secret shop/key protected",
			"Stack shop/api guarded", "Stack shop/review disposable", "PersistentVolumeClaim vault/by-hand protected")
		sameLines(t, armed, "Stack shop/api [ServiceAccount shop/deployer]", "Stack shop/review []")
		_, objects, _ = audited(t, audit(c.Admin, "-n", "vault").OK(t))
		sameLines(t, objects, "Namespace vault protected", "PersistentVolumeClaim vault/by-hand protected")
	})
	t.Run("what would take a claim with it is guarded", func(t *testing.T) {
		c.NeedsControllers(t)
		data := in("data")
		data.Apply(sample.CRD("db.example.com", "databases", "Database")).OK(t)
		data.Kubectl("wait", "--for=condition=Established", "crd/databases.db.example.com").OK(t)
		database := func(name string) string {
			return sample.Object("db.example.com/v1", "Database", name, "spec: {size: 1}")
		}
		const deletes = "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}"
		cluster.Eventually(t, func() error {
			return data.Apply(sample.Join(database("full"), database("empty")), cluster.AsPulumi).Err()
		})
		data.Apply(sample.Join(sample.StatefulSet("keeps"), sample.StatefulSet("takes-all", deletes)), cluster.AsPulumi).OK(t)
		data.Apply(sample.StatefulSet("full-db", deletes, sample.Owner(data.OwnedBy(t, "databases.db.example.com/full")))).OK(t)
		for _, set := range []string{"keeps", "takes-all", "full-db"} {
			data.Apply(sample.Claim("data-" + set + "-0")).OK(t)
			data.Bind(t, "data-"+set+"-0")
		}
		_, objects, _ := audited(t, audit(c.Admin, "-n", "data").OK(t))
		sameLines(t, objects, "Database data/full guarded", "StatefulSet data/takes-all guarded")
	})
	t.Run("a rule sees what admission would send it, and nothing else", func(t *testing.T) {
		team := in("team")
		team.Apply(sample.ConfigMap("made", "data: {level: debug}"), cluster.AsPulumi).OK(t)
		team.In("kube-system").Apply(sample.ConfigMap("made", "data: {level: debug}"), cluster.AsPulumi).OK(t)
		many := []string{sample.ConfigMap("labelled", sample.Disposable)}
		for i := range 120 { // so many that the two are fetched by name
			many = append(many, sample.ConfigMap(fmt.Sprint("by-hand-", i)))
		}
		team.Apply(sample.Join(many...)).OK(t)
		rule := tempFile(t, "all.rego", "# METADATA\n# custom: {match: [{resources: [configmaps]}]}\npackage seen\n\ndeny contains \"seen\"\n")
		findings, _, _ := audited(t, audit(c.Admin, "--policy", rule).Exits(t, 1))
		sameLines(t, slices.DeleteFunc(findings, func(line string) bool { return !strings.Contains(line, "seen") }),
			"ConfigMap team/labelled seen deny", "ConfigMap team/made seen deny")
	})
	t.Run("a Workspace shows only the faults that are its own", func(t *testing.T) {
		legacy := in("legacy")
		legacy.Apply(sample.Stack("api", pastedToken)).OK(t)
		const inherited = "spec: {env: [{name: PULUMI_ACCESS_TOKEN, value: pasted-by-mistake}]}"
		owner := sample.Owner(legacy.OwnedBy(t, apiStack))
		legacy.Apply(sample.Join(sample.Workspace("api", owner, inherited), sample.Workspace("stray", inherited),
			sample.Workspace("worse", owner, "spec: {env: [{name: DB_PASSWORD, value: another-one}]}"))).OK(t)
		findings, _, _ := audited(t, audit(c.Admin, "-n", "legacy").Exits(t, 1))
		sameLines(t, findings, "Stack legacy/api plaintext-secret deny", "Workspace legacy/stray plaintext-secret deny", "Workspace legacy/worse plaintext-secret deny")
	})
	t.Run("it finds twins, and has nobody to ask the authorizer about", func(t *testing.T) {
		const twin = "spec: {stack: acme/site/prod, envRefs: {TOKEN: {type: Secret, secret: {name: token, key: token}}}}"
		in("east").Apply(sample.Stack("site", twin)).OK(t)
		audit(c.Admin, "-n", "east", "--profile", "restricted").OK(t).Omits(t, "secret-access")
		in("west").Apply(sample.Stack("site", twin)).OK(t)
		findings, _, _ := audited(t, audit(c.Admin, "-n", "east").Exits(t, 1))
		sameLines(t, findings, "Stack east/site duplicate-stack deny")
	})
	t.Run("a tenant gets what it may read, and no clean pass", func(t *testing.T) {
		c.NeedsControllers(t)
		in("mine").Apply(sample.Stack("sound")).OK(t)
		tenant := c.Tenant(t, "mine")
		tenant.Pulwark("audit").Exits(t, 2).Says(t, "name it with -n")
		tenant.Pulwark("audit", "-n", "mine").Exits(t, 2).Says(t, "1 checked: 0 denials", "compare stacks.pulumi.com across the cluster")
		tenant.Apply(sample.Stack("api", pastedToken)).OK(t)
		tenant.Pulwark("audit", "-n", "mine").Exits(t, 1).Says(t, "mine/api", "plaintext-secret", "not allowed to list")

		c.Admin.Kubectl("create", "clusterrole", "namespaces", "--verb=list", "--resource=namespaces").OK(t)
		c.Admin.Kubectl("create", "clusterrolebinding", "namespaces", "--clusterrole=namespaces", "--user=tenant-of-mine").OK(t)
		tenant.In("").AwaitRight(t, "list", "namespaces")
		tenant.Pulwark("audit").Exits(t, 1).Says(t, "mine/api", "read only in mine").Omits(t, "legacy")
	})
	t.Run("what cannot be judged is no clean pass", func(t *testing.T) {
		c.As(t, "nobody").Pulwark("audit").Exits(t, 2).Says(t, "no Stack was judged")
		c.Admin.Pulwark("audit", "-n", "absent").Exits(t, 2).Says(t, `there is no namespace "absent"`)
		c.Admin.Pulwark("audit", "-n", "a/b").Exits(t, 2).Says(t, "cannot be the name of a namespace")
		c.Admin.Pulwark("audit", "--context", "absent").Exits(t, 2).Says(t, "absent")
		c.Admin.Pulwark("audit", "--policy", tempFile(t, "bad.rego", "package bad\n\ndeny contains nope")).Exits(t, 2).Says(t, "bad.rego:3")
		c.StopAPIServer()
		c.Admin.Pulwark("audit").Exits(t, 2).Says(t, "refused")
	})
}

func TestAuditFollowsARollOutWithoutFlags(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	admin := c.Admin.In(c.Namespace(t))
	admin.Apply(sample.Stack("api", pastedToken)).OK(t)
	c.MustInstall(t, cluster.Release{Values: "maxMode: audit"})
	admin.In(cluster.ReleaseNamespace).Apply(sample.Stack("skipped", pastedToken)).OK(t)
	expect := func(code int, action string, args ...string) {
		t.Helper()
		findings, _, _ := audited(t, admin.Pulwark(append([]string{"audit", "-o", "json"}, args...)...).Exits(t, code))
		sameLines(t, findings, "Stack "+admin.Namespace+"/api plaintext-secret "+action)
	}
	rollOut := func(mode string) string {
		return sample.Object("pulwark.dev/v1alpha1", "Policy", "roll-out", "spec: {maxMode: "+mode+"}")
	}
	rehearsal := tempFile(t, "enforce.yaml", rollOut("enforce"))

	expect(0, "audit")
	expect(1, "deny", "--policy", rehearsal)
	c.Enforce(t, rollOut("warn"))
	expect(0, "warn")
	expect(1, "deny", "--policy", rehearsal)

	admin.Pulwark("allow", "stack/api", "-n", admin.Namespace, "--rule", "plaintext-secret", "--reason", "until the token is rotated").OK(t)
	admin.Pulwark("audit", "--policy", rehearsal).OK(t).Says(t, "excepted by", "until the token is rotated", "1 open Exception")
	admin.Pulwark("audit", "-n", "default").OK(t).Says(t, "0 open Exceptions")

	admin.Patch(apiStack, "spec: {serviceAccountName: default}").OK(t)
	admin.Pulwark("audit").OK(t).Omits(t, "service-account")
	admin.Pulwark("audit", "--profile", "restricted").OK(t).Says(t, "service-account")
}
