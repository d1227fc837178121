package pulwark.lib

# The Pulumi Kubernetes provider's field managers. pulumi-kubernetes-operator is not one.
pulumi_manager(name) if regex.match(`^(pulumi-kubernetes(-[0-9a-f]{8})?|pulumi-resource-kubernetes)(\.exe)?$`, name)

# Pulumi made the object, before Pulwark came or since.
managed(obj) if pulumi_manager(obj.metadata.managedFields[_].manager)

# Controllers copy labels and annotations to what they make, so there a mark proves nothing.
managed(obj) if {
	_marked(obj)
	not obj.kind in {"Endpoints", "EndpointSlice"}
	not _controlled(obj)
}

_marked(obj) if obj.metadata.labels["pulwark.dev/managed"] == "true"

_marked(obj) if obj.metadata.labels["app.kubernetes.io/managed-by"] == "pulumi"

_marked(obj) if autonamed(obj)

_marked(obj) if obj.metadata.annotations["pulumi.com/patchFieldManager"]

_controlled(obj) if obj.metadata.ownerReferences[_].controller == true

autonamed(obj) if obj.metadata.annotations["pulumi.com/autonamed"] == "true"

# The request is Pulumi's.
by_pulumi if pulumi_manager(input.review.options.fieldManager)

by_pulumi if input.review.options.fieldManager == subject.metadata.annotations["pulumi.com/patchFieldManager"]

by_pulumi if run

# The Stack run that sent the request, as {namespace, name, id}. Only the pod in the token is
# authenticated, and it counts only when it is a real Workspace's. A Workspace has its Stack's name.
run := {"namespace": home, "name": name, "id": concat("/", [home, name])} if {
	pod := input.review.userInfo.extra["authentication.kubernetes.io/pod-name"][0]
	[[_, name]] := regex.find_all_string_submatch_n(`^(.+)-workspace-\d+$`, pod, 1)
	[[_, home]] := regex.find_all_string_submatch_n(`^system:serviceaccount:([^:]+):`, input.review.userInfo.username, 1)
	pulwark.get({"resource": "workspaces.auto.pulumi.com", "namespace": home, "name": name})
}

# The Stack whose run created the object, if it still exists.
creator(obj) := stack_named(home, name) if [home, name] := split(obj.metadata.annotations["pulwark.dev/stack"], "/")
