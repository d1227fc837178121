# METADATA
# title: References are complete and stay out of the operator's pod
# description: |
#   Refuses a reference of type Env or FS, which reads the operator's own environment or files; an
#   unknown type; and a reference without its member, name or key. The operator would store such a
#   Stack and only then stall.
# custom:
#   match: [{resources: [stacks.pulumi.com, workspaces.auto.pulumi.com], operations: [CREATE, UPDATE]}]
package pulwark.rules.secrets.secret_ref

import data.pulwark.lib

deny contains {"msg": _problem(route.ref), "field": route.path, "fix": _fix} if {
	some route in lib.refs
	not _sound(route.ref)
}

deny contains {"msg": "a reference to a Secret needs a name and a key", "field": route.path, "fix": "Give both"} if {
	some route in lib.secret_selectors
	not _complete(route.selector)
}

_fix := "Write {type: Secret, secret: {name: NAME, key: KEY}}"

_sound(ref) if {
	ref.type == "Secret"
	_complete(ref.secret)
} else if {
	ref.type == "Literal"
	is_object(ref.literal)
}

# Null and the empty string both sort before any name.
_complete(selector) if {
	selector.name > ""
	selector.key > ""
}

_problem(ref) := "a reference of type Env reads the operator's own environment" if {
	ref.type == "Env"
} else := "a reference of type FS reads the operator's own files" if {
	ref.type == "FS"
} else := "a reference of type Secret needs secret.name and secret.key" if {
	ref.type == "Secret"
} else := "a reference of type Literal needs literal.value" if {
	ref.type == "Literal"
} else := "the type of a reference must be Secret or Literal, spelled exactly so"
