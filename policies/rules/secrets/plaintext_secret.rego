# METADATA
# title: No credential stands in plain text
# description: |
#   Refuses a credential that anyone who may read the object can see: `secrets`, a Literal in
#   `secretsRef` or `gitAuth`, the value of a variable with a credential's name, a password in a URL
#   or a connection string, and a recognisable token or private key anywhere in a spec or a Program. An
#   empty passphrase, a region, a flag, a path, a placeholder or a Secret's name is none. Any other
#   value under a config key such as `dbPassword` gets a warning.
# custom:
#   match:
#     - resources: [stacks.pulumi.com, programs.pulumi.com, workspaces.auto.pulumi.com, updates.auto.pulumi.com]
#       operations: [CREATE, UPDATE]
package pulwark.rules.secrets.plaintext_secret

import data.pulwark.lib

deny contains {"msg": concat(" ", [credential.what, "is in plain text"]), "field": credential.path, "fix": _fix(path)} if {
	some credential in lib.credentials
	path := lib.flat(credential.path)
	not _said_already(credential.what, path)
}

warn contains {
	"msg": sprintf("config %s looks like a credential in plain text", [key]),
	"field": ["spec", "config", key],
	"fix": "Put it in a Secret and refer to that in spec.secretsRef",
} if {
	some key, value in input.review.object.spec.config
	regex.match(`(?i)(password|passphrase|token|(client_?secret)|(secret|private|api)_?(access_?)?key)$`, key)
	lib.may_be_secret(value)
	not ["spec", "config", key] in {lib.flat(credential.path) | some credential in lib.credentials}
}

# A token in a variable or a secret value is found twice: by its place and by its look.
_said_already(what, path) if {
	what in _looks
	some end, _ in path
	array.slice(path, 0, end + 1) in _places
}

_looks := {"a password in a URL", "a password in a connection string", "a private key", "an access token", "a storage account key"}

_places contains lib.flat(credential.path) if {
	some credential in lib.credentials
	not credential.what in _looks
}

_fix(path) := "Put it in a Secret, give that to the Stack in spec.secretsRef, and write ${KEY} here" if {
	path[0] == "program"
} else := "Put it in a Secret and refer to that, as {type: Secret, secret: {name: NAME, key: KEY}}" if {
	path[1] in {"envRefs", "secretsRef", "gitAuth"}
} else := "Put it in a Secret and refer to that with valueFrom.secretKeyRef" if {
	"env" in path
} else := "Put it in a Secret and refer to that in the Stack's spec.secretsRef, spec.envRefs or spec.gitAuth"
