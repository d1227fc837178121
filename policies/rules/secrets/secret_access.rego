# METADATA
# title: Whoever names a Secret may read it
# description: |
#   A Stack's run can print any Secret that the Stack names. This asks the API server's authorizer
#   whether the requester may `get` each one. Files have no authorizer, so there it only warns.
# custom:
#   match: [{resources: [stacks.pulumi.com, workspaces.auto.pulumi.com], operations: [CREATE, UPDATE]}]
#   mode: {baseline: "off", restricted: enforce}
package pulwark.rules.secrets.secret_access

import data.pulwark.lib

deny contains {
	"msg": sprintf("%s may not get Secret %s/%s", [_user, secret.namespace, lib.shown(secret.name)]),
	"field": secret.path,
	"fix": "Name a Secret that you may read, or have someone who may read it apply this",
} if {
	some secret in lib.secrets
	_access(secret.namespace, secret.name) == "denied"
}

warn contains {
	"msg": sprintf("could not ask whether the requester may get Secret %s/%s", [secret.namespace, lib.shown(secret.name)]),
	"field": secret.path,
	"fix": "The cluster will ask when this is applied",
} if {
	some secret in lib.secrets
	_access(secret.namespace, secret.name) == "not asked"
}

_user := object.get(input.review, ["userInfo", "username"], "the requester")

_access(home, name) := pulwark.authorize({"verb": "get", "resource": "secrets", "namespace": home, "name": name}) if {
	lib.filled(name)
}
