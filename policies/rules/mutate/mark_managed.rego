# METADATA
# title: What Pulumi creates says so
# description: |
#   Labels what Pulumi creates `pulwark.dev/managed: "true"`, and annotates what a Stack's run creates
#   `pulwark.dev/stack: NAMESPACE/NAME`. Pulumi owns neither field, so it sees no drift. Any later
#   change to the marks, and any mark that another writer brings, is undone, not refused.
# custom:
#   match:
#     - {resources: ["*"], operations: [CREATE, UPDATE], by: run}
#     - {resources: ["*"], operations: [CREATE, UPDATE]}
#   reads: [workspaces.auto.pulumi.com]
package pulwark.rules.mutate.mark_managed

import data.pulwark.lib

patch contains {"op": "add", "path": _label, "value": _managed}

patch contains {"op": "add", "path": _annotation, "value": _creator}

patch contains {"op": "remove", "path": _label} if {
	input.review.object.metadata.labels["pulwark.dev/managed"]
	not _managed
}

patch contains {"op": "remove", "path": _annotation} if {
	input.review.object.metadata.annotations["pulwark.dev/stack"]
	not _creator
}

_label := "/metadata/labels/pulwark.dev~1managed"

_annotation := "/metadata/annotations/pulwark.dev~1stack"

_managed := input.review.oldObject.metadata.labels["pulwark.dev/managed"]

_managed := "true" if {
	_storing
	lib.by_pulumi
}

_creator := input.review.oldObject.metadata.annotations["pulwark.dev/stack"]

_creator := lib.run.id if _storing

# Reviews of access are questions, not objects.
_storing if {
	input.review.operation == "CREATE"
	not input.review.kind.group in {"authentication.k8s.io", "authorization.k8s.io"}
}
