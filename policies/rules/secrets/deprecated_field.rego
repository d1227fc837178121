# METADATA
# title: Stacks use the current fields for Secrets
# description: |
#   Finds `accessTokenSecret`, `envs`, `envSecrets` and `gitAuthSecret`, which the operator has
#   deprecated, and spells out the replacement.
# custom:
#   match: [{resources: [stacks.pulumi.com], operations: [CREATE, UPDATE]}]
#   mode: {baseline: warn, restricted: enforce}
package pulwark.rules.secrets.deprecated_field

import data.pulwark.lib

deny contains {"msg": sprintf("spec.%s is deprecated", [field]), "field": ["spec", field], "fix": _fix(field, value)} if {
	some field in ["accessTokenSecret", "envs", "envSecrets", "gitAuthSecret"]
	value := input.review.object.spec[field]
	not value in {"", [], null}
}

_fix("accessTokenSecret", name) := sprintf(
	"Write spec.envRefs.PULUMI_ACCESS_TOKEN: {type: Secret, secret: {name: %v, key: accessToken}}",
	[lib.shown(name)],
)

_fix("gitAuthSecret", name) := sprintf(
	"Write spec.gitAuth.accessToken: {type: Secret, secret: {name: %v, key: accessToken}}, or use its sshAuth or basicAuth",
	[lib.shown(name)],
)

_fix("envSecrets", _) := "Write each variable as spec.envRefs.VARIABLE: {type: Secret, secret: {name: NAME, key: KEY}}"

_fix("envs", _) := "Write each variable in spec.envRefs, or name the ConfigMap in spec.workspaceTemplate.spec.envFrom"
