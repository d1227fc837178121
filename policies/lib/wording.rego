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
	concat(" ", [shell_word(concat("/", [_allow_kind(obj), _lasting_name(obj)])) | some obj in objects]),
	_in_namespace(objects[0]),
])

# The same for some rules only, so that letting one thing pass does not open the object to every other.
allow_only(rules, objects) := concat(" --rule ", array.concat([allow_command(objects)], rules))

# A custom kind called Namespace must not open the real one.
_allow_kind(obj) := resource_of(obj) if {
	obj.kind in cluster_scoped_kinds
	is_custom(obj)
} else := obj.kind

# A generated name is another one at the next try.
_lasting_name(obj) := concat("", [obj.metadata.generateName, "*"]) if {
	being_created(obj)
	filled(obj.metadata.generateName)
	startswith(name_of(obj), obj.metadata.generateName)
} else := regex.replace(obj.metadata.name, `-[0-9a-f]{8}$`, "-????????") if {
	being_created(obj)
	autonamed(obj)
} else := name_of(obj)

being_created(obj) if {
	input.review.operation == "CREATE"
	obj == subject
}

# The command that frees a protected or guarded object, with all that holds data and goes with it.
release_command(obj) := allow_only(["stack-destroy", "protected-delete"], [obj]) if {
	is_stack(obj)
	protected(obj)
} else := allow_command(_with_claims(obj)) if {
	protected(obj)
} else := label_command(_with_claims(obj))

_with_claims(obj) := array.concat([obj], [other |
	some other in (claims_taken_by(obj) | _owners_between(obj))
	other.metadata.namespace == obj.metadata.namespace
	level(other) != "disposable"
])

# The garbage collector's delete of these is judged too.
_owners_between(obj) := {between |
	some claim in claims_taken_by(obj)
	some reference in ancestors(claim)
	between := owner(reference, claim.metadata.namespace)
	descends_from(between, obj)
}

_in_namespace(obj) := concat("", [" -n ", shell_word(obj.metadata.namespace)]) if {
	filled(obj.metadata.namespace)
} else := ""

_kubectl_kind(obj) := lower(obj.kind) if {
	group_of(obj) in {"", "apps", "batch", "pulumi.com", "apiextensions.k8s.io"}
} else := lower(resource_of(obj))

# The fix for a value outside an allow-list.
use_one_of(allowed) := sprintf("Use one of: %s", [concat(", ", allowed)]) if {
	count(allowed) > 0
} else := "None is allowed here; ask a cluster admin"
