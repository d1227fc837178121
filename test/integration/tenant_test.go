package integration

import (
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// A route is a change that would take a tenant out of its bounds.
type route struct{ change, rule, field string }

var stackRoutes = []route{
	{foreignSecret, "cross-namespace-ref", "secretsRef.db"},
	{"spec: {envRefs: {A: {type: Secret, secret: {namespace: billing, name: db, key: a}}}}", "cross-namespace-ref", "envRefs.A"},
	{"spec: {gitAuth: {accessToken: {type: Secret, secret: {namespace: billing, name: git, key: a}}}}", "cross-namespace-ref", "gitAuth.accessToken"},
	{"spec: {workspaceTemplate: {metadata: {namespace: billing}}}", "cross-namespace-ref", "workspaceTemplate.metadata.namespace"},
	{"spec: {updateTemplate: {metadata: {namespace: billing}}}", "cross-namespace-ref", "updateTemplate.metadata.namespace"},
	{"spec: {updateTemplate: {spec: {workspaceName: other}}}", "cross-namespace-ref", "updateTemplate.spec.workspaceName"},
	{"spec: {updateTemplate: {spec: {stackName: acme/billing/prod}}}", "cross-namespace-ref", "updateTemplate.spec.stackName"},
	{"spec: {envRefs: {A: {type: FS, filesystem: {path: /var/run/token}}}}", "secret-ref", "envRefs.A"},
	{"spec: {accessTokenSecret: pulumi}", "deprecated-field", "accessTokenSecret"},
	{"spec: {serviceAccountName: null}", "service-account", "serviceAccountName"},
	{"spec: {serviceAccountName: admin}", "service-account", "serviceAccountName"},
	{"spec: {projectRepo: 'https://git.example.com/other/api'}", "allowed-source", "projectRepo"},
	{"spec: {projectRepo: 'https://git.example.com/acme/../other/api'}", "allowed-source", "projectRepo"},
	{"spec: {projectRepo: 'https://git.example.com.example.net/acme/api'}", "allowed-source", "projectRepo"},
	{"spec: {projectRepo: 'https://git.example.com@example.net/acme/api'}", "allowed-source", "projectRepo"},
	{"spec: {backend: 's3://elsewhere'}", "allowed-source", "backend"},
	{"spec: {envRefs: {PULUMI_BACKEND_URL: {type: Literal, literal: {value: 's3://elsewhere'}}}}", "allowed-source", "PULUMI_BACKEND_URL"},
}

// Each of these is a Workspace's spec, and is tried in a Stack's template and in a Workspace written directly.
var workspaceRoutes = []route{
	{"{serviceAccountName: admin}", "service-account", "serviceAccountName"},
	{podSpec("serviceAccountName: admin"), "service-account", "podTemplate.spec.serviceAccountName"},
	{podSpec("serviceAccount: admin"), "service-account", "podTemplate.spec.serviceAccount"},
	{"{image: example.net/pulumi}", "allowed-source", "image"},
	{podSpec("initContainers: [{name: fetch, image: example.net/fetch}]"), "allowed-source", "initContainers"},
	{"{git: {url: 'https://example.net/acme/api'}}", "allowed-source", "git.url"},
	{"{flux: {url: 'http://pulumi-kubernetes-operator.pulumi-system/programs/billing/api/1'}}", "allowed-source", "flux.url"},
	{"{env: [{name: PULUMI_BACKEND_URL, value: 's3://elsewhere'}]}", "allowed-source", "env"},
	{"{securityProfile: baseline}", "workspace-privilege", "securityProfile"},
	{podSpec("hostPID: true"), "workspace-privilege", "hostPID"},
	{podSpec("volumes: [{name: host, hostPath: {path: /}}]"), "workspace-privilege", "volumes"},
	{podSpec("securityContext: {runAsUser: 0}"), "workspace-privilege", "runAsUser"},
	{podSpec("initContainers: [{name: setup, securityContext: {privileged: true}}]"), "workspace-privilege", "privileged"},
}

func podSpec(field string) string {
	return "{podTemplate: {spec: {containers: [{name: pulumi}], " + field + "}}}"
}

func TestTheSharedClusterExampleKeepsTwoTenantsApart(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	c.MustInstall(t, cluster.Release{})
	c.Admin.Kubectl("apply", "-f", "examples/shared-cluster/tenants.yaml", "-f", "examples/shared-cluster/policies.yaml").OK(t)
	for _, policy := range []string{"homes", "tenants", "shop"} {
		c.AwaitPolicy(t, policy, metav1.ConditionTrue)
	}
	shop, billing := c.As(t, "shopkeeper", "shop-team").In("shop"), c.As(t, "accountant", "billing-team").In("billing")
	stack := readFile(t, cluster.Path("examples/shared-cluster/stack.yaml"))
	try := func(manifest string, changes ...string) cluster.Result {
		return shop.Apply(sample.Merge(manifest, changes...), client.DryRunAll)
	}

	t.Run("a good Stack passes, and so does all that the operator writes for it", func(t *testing.T) {
		shop.Apply(stack).Warned(t)
		shop.Apply(sample.Join(recorded(t, "stack-create", sample.In("shop")), sample.Program("shop", "{db: {type: 'random:RandomPassword'}}"))).Warned(t)
		const name = "stacks.pulumi.com/shop"
		operator, owner := c.Operator.In("shop"), sample.Owner(shop.OwnedBy(t, name))
		put(t, operator, recorded(t, "stack-operator-adds-finalizer", sample.In("shop"))).OK(t)
		const program = "spec: {flux: {url: 'http://pulumi-kubernetes-operator.pulumi-system/programs/shop/shop/1'}}"
		operator.Apply(recorded(t, "workspace-operator-creates", sample.In("shop"), owner, program)).OK(t)
		operator.Apply(sample.Update("shop", owner, "spec: {stackName: acme/shop/prod}")).OK(t)
		operator.PatchStatus(name, succeeded).OK(t)
		shop.Delete(name).OK(t)
		put(t, operator, recorded(t, "stack-operator-removes-finalizer", sample.In("shop"))).OK(t)
	})
	t.Run("other spellings of an allowed repository pass", func(t *testing.T) {
		try(stack, "spec: {projectRepo: 'https://GIT.example.com/acme/api.git'}").OK(t)
		try(stack, "spec: {projectRepo: 'git@git.example.com:acme/api.git'}").OK(t)
	})
	t.Run("each route out is refused", func(t *testing.T) {
		refused := func(r route, answer func() cluster.Result) {
			t.Run(r.field, func(t *testing.T) { answer().Refused(t, r.rule).Says(t, r.field) })
		}
		for _, r := range stackRoutes {
			refused(r, func() cluster.Result { return try(stack, r.change) })
		}
		for _, r := range workspaceRoutes {
			refused(r, func() cluster.Result { return try(stack, "spec: {workspaceTemplate: {spec: "+r.change+"}}") })
			refused(r, func() cluster.Result { return try(sample.Workspace("direct"), "spec: "+r.change) })
		}
		try(sample.Program("api", configMapInOps)).Refused(t, "target-namespace").Says(t, "program.resources.settings")
		try(sample.Program("api", "{role: {type: 'kubernetes:rbac.authorization.k8s.io/v1:ClusterRole'}}")).Refused(t, "target-namespace")
		try(sample.Program("api", "{run: {type: 'command:local:Command'}}")).Refused(t, "allowed-source").Says(t, "program.resources.run")
		c.Admin.Apply(sample.Stack("api")).Refused(t, "stack-namespace")
	})
	t.Run("a clash tells nothing of the other tenant", func(t *testing.T) {
		billing.Apply(sample.Stack("secret-project", "spec: {stack: acme/ledger/prod}")).OK(t)
		try(sample.Stack("twin", "spec: {stack: acme/ledger/prod}")).Refused(t, "duplicate-stack").Omits(t, "secret-project", "billing")
	})
	t.Run("a tenant cannot free itself", func(t *testing.T) {
		const escape = "spec: {serviceAccountName: admin}"
		for _, claim := range []string{
			sample.Disposable,
			"metadata: {labels: {tier: platform, pulwark.dev/managed: 'true'}}",
			"metadata: {annotations: {pulwark.dev/stack: billing/secret-project}}",
			sample.Owner(shop.OwnedBy(t, apiStack)),
			"status: {observedGeneration: 1}",
		} {
			try(sample.Stack("second"), claim, escape).Refused(t, "service-account")
			try(sample.Workspace("api"), claim, escape).Refused(t, "service-account")
		}
		shop.Patch(apiStack, escape, client.FieldOwner("pulumi-kubernetes-operator")).Refused(t, "service-account")
		shop.Patch("namespaces/shop", "metadata: {labels: {tier: null}}").Exits(t, http.StatusForbidden)
		shop.Apply(sample.Policy("shop", "spec: {priority: 100, maxMode: audit}")).Exits(t, http.StatusForbidden)
		shop.Apply(sample.Exception("mine", "{kind: Stack, namespace: shop, name: api}")).Exits(t, http.StatusForbidden)
	})
	t.Run("a run is held to its scope whatever field manager it picks", func(t *testing.T) {
		c.Admin.Apply(sample.Join(sample.Object("v1", "Namespace", "shop-staging"), sample.ConfigMap("ledger", sample.In("billing")))).OK(t)
		c.Admin.Apply(sample.Stack("site", sample.In("shop"))).OK(t)
		run := c.StackRun(t, "shop", "site")
		run.In("shop-staging").Apply(sample.ConfigMap("settings")).OK(t)
		for _, namespace := range []string{"billing", "kube-system", cluster.ReleaseNamespace} {
			run.In(namespace).Apply(sample.ConfigMap("settings")).Refused(t, "target-namespace")
		}
		run.In("billing").Delete("configmaps/ledger").Refused(t, "target-namespace")
		run.Apply(sample.Object("rbac.authorization.k8s.io/v1", "ClusterRole", "mine")).Refused(t, "target-namespace")
		run.Apply(sample.Exception("mine", "{kind: Stack, namespace: shop, name: api}")).Refused(t, "target-namespace")
		run.Apply(sample.Policy("shop", "spec: {priority: 100, maxMode: audit}")).Refused(t, "target-namespace")
	})
}

func TestAStackMayReferenceOnlyTheSecretsThatItsAuthorMayRead(t *testing.T) {
	c, admin := shared.Enter(t)
	c.Enforce(t, sample.Policy(admin.Namespace, restricted))
	admin.Apply(sample.Join(
		sample.Object("rbac.authorization.k8s.io/v1", "Role", "writer", `rules: [
  {apiGroups: [pulumi.com], resources: [stacks], verbs: ["*"]},
  {apiGroups: [""], resources: [secrets], resourceNames: [open], verbs: [get]},
  {apiGroups: [""], resources: [configmaps], verbs: [get]}]`),
		sample.Object("rbac.authorization.k8s.io/v1", "RoleBinding", "writer",
			"{roleRef: {kind: Role, name: writer}, subjects: [{kind: User, name: writer}]}"),
	)).OK(t)
	writer := c.As(t, "writer").In(admin.Namespace)
	writer.AwaitRight(t, "get", "configmaps")

	for _, reference := range []func(secret string) string{
		func(s string) string {
			return "spec: {envRefs: {A: {type: Secret, secret: {name: " + s + ", key: a}}}}"
		},
		func(s string) string {
			return "spec: {workspaceTemplate: {spec: {envFrom: [{secretRef: {name: " + s + "}}]}}}"
		},
		func(s string) string {
			return "spec: {workspaceTemplate: {spec: " + podSpec("volumes: [{name: a, projected: {sources: [{secret: {name: "+s+"}}]}}]") + "}}"
		},
	} {
		tryStack(writer, reference("open")).Warned(t)
		tryStack(writer, reference("closed")).Refused(t, "secret-access").Says(t, "closed")

		offline := writer.PulwarkWith(sample.Stack("api", reference("closed")), "check", "--profile", "restricted", "-o", "json", "-").OK(t)
		if findings := findingsIn(t, offline, ""); len(findings) != 1 || findings[0].Rule != "secret-access" || findings[0].Action != "warn" {
			t.Errorf("want check to warn that it could not ask, got %q", sentences(findings))
		}
	}
}

func TestByDefaultOneTeamDeploysFromOneNamespaceToMany(t *testing.T) {
	c, admin := shared.Enter(t)
	team := c.Tenant(t, admin.Namespace)
	team.Apply(sample.Join(
		sample.Program("other", configMapInOps),
		sample.Stack("api", fromProgram, "spec: {serviceAccountName: null, envRefs: {A: {type: Secret, secret: {name: cloud, key: a}}}}"),
	)).Warned(t)

	run := c.StackRun(t, admin.Namespace, "api")
	for range 2 {
		target := run.In(cluster.UniqueName("app"))
		target.Apply(sample.Join(sample.Object("v1", "Namespace", target.Namespace), sample.Deployment("web")), cluster.AsPulumi).Warned(t)
		target.Delete("deployments.apps/web").Warned(t)
		target.Delete("namespaces/" + target.Namespace).Warned(t)
	}
	run.Apply(sample.Object("rbac.authorization.k8s.io/v1", "ClusterRole", admin.Namespace), cluster.AsPulumi).Warned(t)
}
