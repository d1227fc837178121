# Objects and requests for the tests of the library and of the rules. Unless told otherwise, all is in namespace shop.
package pulwark.tests.given_test

import data.pulwark.lib

kube(api_version, kind, name, more) := object.union(
	{"apiVersion": api_version, "kind": kind, "metadata": {"namespace": "shop", "name": name, "uid": name}},
	more,
)

meta(obj, metadata) := object.union(obj, {"metadata": metadata})

cluster_wide(obj) := json.remove(obj, ["metadata/namespace"])

named(obj, name) := meta(obj, {"name": name, "uid": name})

elsewhere(obj) := meta(obj, {"namespace": "bank"})

labelled(obj, value) := meta(obj, {"labels": {"pulwark.dev/protect": value}})

protected(obj) := labelled(obj, "true")

disposable(obj) := labelled(obj, "false")

terminating(obj) := meta(obj, {"deletionTimestamp": "2027-01-01T00:00:00Z"})

managed(obj) := meta(obj, {"managedFields": [{"manager": "pulumi-kubernetes-0123abcd"}]})

autonamed(obj) := meta(obj, {"annotations": {"pulumi.com/autonamed": "true"}})

made_by(obj, id) := meta(obj, {"annotations": {"pulwark.dev/stack": id}})

owned_by(obj, owners) := meta(obj, {"ownerReferences": [reference |
	some owner in owners
	reference := object.union(object.filter(owner, ["apiVersion", "kind"]), object.filter(owner.metadata, ["name", "uid"]))
]})

shop := cluster_wide(kube("v1", "Namespace", "shop", {}))

stack(spec) := kube("pulumi.com/v1", "Stack", "api", {"spec": object.union({"stack": "acme/api/prod"}, spec)})

plain := stack({})

armed := stack({"destroyOnFinalize": true})

with_workspace(spec) := stack({"workspaceTemplate": {"spec": spec}})

with_pod(spec) := with_workspace({"podTemplate": {"spec": spec}})

workspace(spec) := kube("auto.pulumi.com/v1alpha1", "Workspace", "api", {"spec": spec})

update(spec) := kube("auto.pulumi.com/v1alpha1", "Update", "api-1", {"spec": object.union(orders, spec)}) if {
	orders := {"workspaceName": "api", "stackName": "acme/api/prod", "type": "up"}
}

program(resources) := kube("pulumi.com/v1", "Program", "api", {"program": {"resources": resources}})

claim(name) := kube("v1", "PersistentVolumeClaim", name, {"status": {"phase": "Bound"}})

# The volume of claim orders, and that claim.
volume(reclaim) := cluster_wide(kube("v1", "PersistentVolume", "disk", {"spec": {
	"persistentVolumeReclaimPolicy": reclaim,
	"claimRef": {"namespace": "shop", "name": "orders"},
}}))

volumes_claim := object.union(claim("orders"), {"spec": {"volumeName": "disk"}})

pending(obj) := object.union(obj, {"status": {"phase": "Pending"}})

config_map := kube("v1", "ConfigMap", "settings", {})

database := kube("acme.io/v1", "Database", "main", {})

crd := cluster_wide(kube("apiextensions.k8s.io/v1", "CustomResourceDefinition", "databases.acme.io", {"spec": {
	"group": "acme.io",
	"names": {"kind": "Database"},
}}))

# Its claims are data-NAME-0 and so on.
stateful_set(name, when_deleted) := kube("apps/v1", "StatefulSet", name, {"spec": {
	"volumeClaimTemplates": [{"metadata": {"name": "data"}}],
	"persistentVolumeClaimRetentionPolicy": {"whenDeleted": when_deleted},
}})

secret_ref(name) := {"type": "Secret", "secret": {"name": name, "key": "value"}}

literal(value) := {"type": "Literal", "literal": {"value": value}}

from_secret(name) := {"secretKeyRef": {"name": name, "key": "value"}}

# Built from parts, so that no scanner takes it for a real one.
token := concat("", ["pul-", "0123456789abcdef0123", "456789abcdef01234567"])

creating(obj, facts) := _request("CREATE", obj, {"object": obj, "oldObject": null}, facts)

updating(old, obj, facts) := _request("UPDATE", obj, {"object": obj, "oldObject": old}, facts)

deleting(old, facts) := _request("DELETE", old, {"object": null, "oldObject": old}, facts)

_request(operation, obj, objects, facts) := {"review": review, "facts": facts, "parameters": {}} if {
	review := object.union_n([
		{"uid": "1", "operation": operation, "kind": {"group": lib.group_of(obj), "kind": obj.kind}},
		{"userInfo": {"username": "dev"}},
		object.filter(obj.metadata, ["namespace"]),
		objects,
	])
}

sent(request, review) := object.union(request, {"review": review})

by_pulumi(request) := sent(request, {"options": {"fieldManager": "pulumi-kubernetes-0123abcd"}})

# The run of Stack shop/api sends it.
by_run(request) := object.union(request, {
	"review": {"userInfo": {
		"username": "system:serviceaccount:shop:deployer",
		"extra": {"authentication.kubernetes.io/pod-name": ["api-workspace-0"]},
	}},
	"facts": array.concat(request.facts, [workspace({})]),
})

under(parameters, request) := object.union(request, {"parameters": parameters})

dotted(path) := path if {
	is_string(path)
} else := concat(".", [sprintf("%v", [step]) | some step in lib.flat(path)])

fields(findings) := {dotted(finding.field) | some finding in findings}

messages(findings) := {finding.msg | some finding in findings}

# The commands that the fixes end with.
commands(findings) := {regex.replace(finding.fix, `^.*: (kubectl|pulwark) `, "$1 ") | some finding in findings}
