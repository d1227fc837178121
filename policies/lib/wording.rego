package pulwark.lib

# "Stack shop/api", or "Namespace shop".
describe(obj) := sprintf("%s %s", [obj.kind, trim_prefix(concat("/", [namespace_name(obj), name_of(obj)]), "/")])

# "a, b, c and 4 more".
summary(texts) := concat(", ", sort(texts)) if {
	count(texts) <= 5
} else := sprintf("%s and %d more", [concat(", ", array.slice(sort(texts), 0, 5)), count(texts) - 5])

# Text as one word of a shell command.
shell_word(text) := text if {
	regex.match(`^[\w./:=,@][\w./:=,@-]*$`, text)
} else := sprintf("'%s'", [replace(text, "'", `'\''`)])

# The start of a kubectl command that acts on one object.
kubectl(verb, obj) := sprintf("kubectl%s %s %s %s", [_in_namespace(obj), verb, _kubectl_kind(obj), shell_word(name_of(obj))])

# The command that makes objects disposable. The first one gives the namespace.
label_command(objects) := sprintf("%s pulwark.dev/protect=false --overwrite", [kubectl("label", objects[0])]) if {
	count(objects) == 1
} else := sprintf("kubectl%s label %s pulwark.dev/protect=false --overwrite", [
	_in_namespace(objects[0]),
	concat(" ", [shell_word(concat("/", [_kubectl_kind(obj), name_of(obj)])) | some obj in objects]),
])

# The command that makes an Exception for objects. The first one gives the namespace.
allow_command(objects) := sprintf("pulwark allow %s%s --reason intended", [
	concat(" ", [shell_word(concat("/", [obj.kind, name_of(obj)])) | some obj in objects]),
	_in_namespace(objects[0]),
])

# The command that frees a protected or guarded object, with the claims that go with it.
release_command(obj) := allow_command(_with_claims(obj)) if {
	protected(obj)
} else := label_command(_with_claims(obj))

_with_claims(obj) := array.concat([obj], [claim |
	some claim in claims_taken_by(obj)
	claim.metadata.namespace == obj.metadata.namespace
	level(claim) != "disposable"
])

_in_namespace(obj) := concat("", [" -n ", shell_word(obj.metadata.namespace)]) if {
	filled(obj.metadata.namespace)
} else := ""

_kubectl_kind(obj) := lower(obj.kind) if {
	group_of(obj) in {"", "apps", "batch", "pulumi.com", "apiextensions.k8s.io"}
} else := lower(resource_of(obj))
