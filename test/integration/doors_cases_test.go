package integration

import "github.com/pulwark/pulwark/test/sample"

const (
	envRef         = "spec: {envRefs: {HOME: {type: Env, env: {name: HOME}}}}"
	foreignSecret  = "spec: {secretsRef: {db: {type: Secret, secret: {namespace: finance, name: db, key: password}}}}"
	hostNetwork    = "{podTemplate: {spec: {hostNetwork: true, containers: [{name: pulumi}]}}}"
	fromProgram    = "spec: {projectRepo: null, branch: null, programRef: {name: other}}"
	protectedDB    = "{db: {type: 'aws:rds:Instance', options: {protect: true}}}"
	configMapInOps = "{settings: {type: 'kubernetes:core/v1:ConfigMap', properties: {metadata: {namespace: ops}}}}"
)

// Objects that are only there for context have "other" in their names.
var verdictCases = []verdictCase{
	{name: "a sound Stack", object: sample.Stack("api")},
	{name: "a sound Stack under restricted", profile: "restricted", object: sample.Stack("api")},

	{name: "an armed Stack", object: sample.Stack("api", sample.Armed), want: []string{"warn destroy-on-finalize spec.destroyOnFinalize"}},
	{name: "an armed preview", object: sample.Stack("api", sample.Armed, "spec: {preview: true}")},
	{name: "an armed, disposable Stack", object: sample.Stack("api", sample.Armed, sample.Disposable)},
	{name: "an armed, protected Stack", object: sample.Stack("api", sample.Armed, sample.Protected), want: []string{"deny destroy-on-finalize spec.destroyOnFinalize"}},
	{name: "deleting an armed Stack", old: sample.Stack("api", sample.Armed), want: []string{"deny stack-destroy"}},
	{name: "deleting an armed, disposable Stack", old: sample.Stack("api", sample.Armed, sample.Disposable)},
	{name: "deleting an unarmed Stack", old: sample.Stack("api")},
	{
		name:   "a template that destroys",
		object: sample.Stack("api", "spec: {updateTemplate: {spec: {type: destroy}}}"),
		want:   []string{"deny stack-destroy spec.updateTemplate.spec.type"},
	},
	{name: "an Update that destroys", object: sample.Update("api", "spec: {type: destroy}"), want: []string{"deny stack-destroy spec.type"}},
	{name: "an Update that deploys", object: sample.Update("api")},
	{name: "a twin Stack", others: sample.Stack("other", "spec: {stack: api}"), object: sample.Stack("api"), want: []string{"deny duplicate-stack spec.stack"}},
	{name: "a twin that previews", others: sample.Stack("other", "spec: {stack: api}"), object: sample.Stack("api", "spec: {preview: true}")},
	{
		name:   "deleting a prerequisite",
		others: sample.Stack("other", "spec: {prerequisites: [{name: api}]}"),
		old:    sample.Stack("api"),
		want:   []string{"warn stack-dependency"},
	},
	{
		name: "deleting a Program in use under restricted", profile: "restricted",
		others: sample.Stack("api", fromProgram),
		old:    sample.Program("other", "{}"),
		want:   []string{"deny stack-dependency"},
	},

	{name: "an Env ref", object: sample.Stack("api", envRef), want: []string{"deny secret-ref spec.envRefs.HOME"}},
	{name: "an Env ref in the old version", object: sample.Stack("api", envRef, "apiVersion: pulumi.com/v1alpha1"), want: []string{"deny secret-ref spec.envRefs.HOME"}},
	{name: "a pasted token", object: sample.Stack("api", pastedToken), want: []string{"deny plaintext-secret spec.envRefs.PULUMI_ACCESS_TOKEN"}},
	{
		name: "literals that are no credentials",
		object: sample.Stack("api", `spec: {envRefs: {
  AWS_REGION: {type: Literal, literal: {value: eu-west-1}},
  PULUMI_CONFIG_PASSPHRASE: {type: Literal, literal: {value: ""}},
  AWS_WEB_IDENTITY_TOKEN_FILE: {type: Literal, literal: {value: /var/run/token}}}}`),
	},
	{
		name:   "a password in a Workspace",
		object: sample.Workspace("api", "spec: {env: [{name: DB_PASSWORD, value: pasted-by-mistake}]}"),
		want:   []string{"deny plaintext-secret spec.env"},
	},
	{name: "a deprecated field", object: sample.Stack("api", "spec: {envs: [settings]}"), want: []string{"warn deprecated-field spec.envs"}},
	{
		name: "a deprecated field under restricted", profile: "restricted",
		object: sample.Stack("api", "spec: {envs: [settings]}"),
		want:   []string{"deny deprecated-field spec.envs"},
	},
	{
		name:   "several faults at once",
		object: sample.Stack("api", envRef, pastedToken, foreignSecret, sample.Armed),
		want: []string{
			"deny cross-namespace-ref spec.secretsRef.db", "deny plaintext-secret spec.envRefs.PULUMI_ACCESS_TOKEN",
			"deny secret-ref spec.envRefs.HOME", "warn destroy-on-finalize",
		},
	},
	{
		name: "an old fault in an update",
		old:  sample.Stack("api", envRef), object: sample.Stack("api", envRef, "spec: {branch: next}"),
		want: []string{"warn secret-ref spec.envRefs.HOME"},
	},
	{
		name: "a new fault beside an old one",
		old:  sample.Stack("api", envRef), object: sample.Stack("api", envRef, foreignSecret),
		want: []string{"deny cross-namespace-ref spec.secretsRef.db", "warn secret-ref spec.envRefs.HOME"},
	},

	{
		name:   "a workspace in another namespace",
		object: sample.Stack("api", "spec: {workspaceTemplate: {metadata: {namespace: finance}}}"),
		want:   []string{"deny cross-namespace-ref spec.workspaceTemplate.metadata.namespace"},
	},
	{name: "the default account", object: sample.Stack("api", "spec: {serviceAccountName: null}")},
	{
		name: "the default account under restricted", profile: "restricted",
		object: sample.Stack("api", "spec: {serviceAccountName: null}"),
		want:   []string{"deny service-account spec.serviceAccountName"},
	},
	{name: "the host's network", object: sample.Workspace("api", "spec: "+hostNetwork), want: []string{"warn workspace-privilege spec.podTemplate.spec.hostNetwork"}},
	{name: "a Program for another namespace", object: sample.Program("api", configMapInOps)},
	{
		name: "a Program for another namespace under restricted", profile: "restricted",
		object: sample.Program("api", configMapInOps),
		want:   []string{"deny target-namespace program.resources.settings"},
	},

	{name: "a bad label value", object: sample.Stack("api", "metadata: {labels: {pulwark.dev/protect: 'yes'}}"), want: []string{"deny protect-label metadata.labels"}},
	{name: "lifting the label", old: sample.ConfigMap("keys", sample.Protected), object: sample.ConfigMap("keys", sample.Disposable), want: []string{"deny protect-label"}},
	{name: "deleting a protected object", old: sample.ConfigMap("keys", sample.Protected), want: []string{"deny protected-delete"}},
	{name: "dropping a protected resource", old: sample.Program("api", protectedDB), object: sample.Program("api", "{logs: {type: 'aws:s3:Bucket'}}"), want: []string{"deny protected-program"}},
	{name: "only unprotecting a resource", old: sample.Program("api", protectedDB), object: sample.Program("api", "{db: {type: 'aws:rds:Instance'}}")},
	{
		name:   "switching protection off",
		object: sample.Stack("api", "spec: {envRefs: {PULUMI_OPTION_IGNORE_PROTECT: {type: Literal, literal: {value: 'true'}}}}"),
		want:   []string{"deny protect-bypass spec.envRefs.PULUMI_OPTION_IGNORE_PROTECT"},
	},
}
