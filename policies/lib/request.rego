# METADATA
# title: Facts and wording that rules share
package pulwark.lib

# The object that the request is about: for a delete, the old one.
subject := input.review.oldObject if {
	input.review.operation == "DELETE"
} else := input.review.object

# The request's namespace; "" for a cluster-scoped object.
namespace := input.review.namespace if {
	input.review.kind.kind != "Namespace"
} else := input.review.namespace if {
	input.review.kind.group != ""
} else := ""

# The kind of the subject, if it is one of the operator's.
operator_kind := input.review.kind.kind if input.review.kind.group in {"pulumi.com", "auto.pulumi.com"}

# The subject is the garbage collector's or the namespace controller's to remove: the delete that
# began this was judged. The engine then lets it pass, unless a finding says despite_cleanup.
cleanup if terminating(input.review.oldObject)

cleanup if terminating(namespace_of(input.review.oldObject))

terminating(obj) if is_string(obj.metadata.deletionTimestamp)

terminating(obj) if {
	obj.status.phase == "Terminating"
	is_namespace(obj)
}

is_namespace(obj) if {
	obj.kind == "Namespace"
	obj.apiVersion == "v1"
}

# Protection must hold from the moment that a label is set, so this never reads a cache.
namespace_of(obj) := pulwark.get({"resource": "namespaces", "name": obj.metadata.namespace, "live": true})

# The API group of an object or an owner reference.
group_of(obj) := substring(obj.apiVersion, 0, indexof(obj.apiVersion, "/")) if {
	contains(obj.apiVersion, "/")
} else := ""

# What to ask the fact builtins for, to get the kind of an object or an owner reference.
resource_of(obj) := trim_suffix(concat(".", [obj.kind, group_of(obj)]), ".")

name_of(obj) := obj.metadata.name if {
	obj.metadata.name != ""
} else := object.get(obj, ["metadata", "generateName"], "")

namespace_name(obj) := object.get(obj, ["metadata", "namespace"], "")

same_object(a, b) if {
	a.metadata.name == b.metadata.name
	a.kind == b.kind
	namespace_name(a) == namespace_name(b)
}

# A string with something in it. Absent, null and empty all mean the same to the operator.
filled(value) if {
	is_string(value)
	value != ""
}

# The string under a path of keys, or "".
text_at(obj, path) := value if {
	is_object(obj)
	value := object.get(obj, path, "")
	is_string(value)
} else := ""

# A path with the paths inside it spliced in, so that two spellings of one field are equal.
flat(path) := array.flatten(array.flatten(array.flatten(array.flatten(path))))
