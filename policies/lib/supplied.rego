package pulwark.lib

# What the subject's live owner Stack has the operator write, built as the operator builds it. The
# engine tolerates a finding that this also has, so the operator needs no exemption, and a forged
# owner reference gains nothing that the Stack lacks.
supplied_by_owner := [_written(_template("workspaceTemplate", "metadata"), _workspace_for(owner_stack.spec))] if {
	operator_kind == "Workspace"
} else := [_written(_template("updateTemplate", "metadata"), _update_for(owner_stack))] if {
	operator_kind == "Update"
}

_written(metadata, spec) := object.union(object.filter(subject, ["apiVersion", "kind"]), {
	"metadata": object.union_n([
		object.remove(subject.metadata, ["labels", "annotations"]),
		{"labels": {"pulumi.com/component": "stack", "pulumi.com/stack-name": owner_stack.metadata.name}},
		object.filter(metadata, ["labels", "annotations"]),
	]),
	"spec": spec,
})

_template(field, part) := object.get(owner_stack, ["spec", field, part], {})

_update_for(stack) := object.union_n([
	{"workspaceName": stack.metadata.name, "stackName": text_at(stack, ["spec", "stack"]), "type": _update_type(stack)},
	{"target": object.get(stack.spec, "targets", [])},
	object.filter(stack.spec, ["refresh", "targetDependents"]),
	_template("updateTemplate", "spec"),
])

_update_type(stack) := "preview" if {
	stack.spec.preview == true
} else := "up"

# The template is laid over the rest. Variables and volumes merge by name; the operator adds its
# envFrom and its stack afterwards.
_workspace_for(spec) := object.union_n([_account_for(spec), _git_for(spec), template, lists]) if {
	template := _template("workspaceTemplate", "spec")
	volumes_before := object.get(template, ["podTemplate", "spec", "volumes"], [])
	lists := {
		"env": _merged_by_name(_env_for(spec), object.get(template, "env", [])),
		"envFrom": array.flatten([
			object.get(template, "envFrom", []),
			[{"configMapRef": {"name": name}} | some name in spec.envs],
			[{"secretRef": {"name": name}} | some name in spec.envSecrets],
		]),
		"stacks": array.concat(object.get(template, "stacks", []), [_stack_for(spec)]),
		"podTemplate": {"spec": {"volumes": _merged_by_name(_volumes_for(spec), volumes_before)}},
	}
}

_merged_by_name(base, overlay) := array.concat(merged, added) if {
	overlaid := object.union_n([{item.name: item} | some item in overlay])
	names := {item.name | some item in base}
	merged := [object.union(item, object.get(overlaid, item.name, {})) | some item in base]
	added := [item | some item in overlay; not text_at(item, ["name"]) in names]
}

# Where the Stack names none, the API server fills in default.
_account_for(spec) := {"serviceAccountName": spec.serviceAccountName} if {
	filled(spec.serviceAccountName)
} else := {"serviceAccountName": "default"} if {
	subject.spec.serviceAccountName
} else := {}

_env_for(spec) := array.flatten([
	[{"name": "PULUMI_BACKEND_URL", "value": spec.backend} | filled(spec.backend)],
	[{"name": "PULUMI_ACCESS_TOKEN", "valueFrom": {"secretKeyRef": {"name": spec.accessTokenSecret, "key": "accessToken"}}} |
		filled(spec.accessTokenSecret)
	],
	[object.union({"name": name}, as_variable(ref)) | some name, ref in spec.envRefs],
])

_volumes_for(spec) := [{"name": concat("-", ["secret", name]), "secret": {"secretName": name}} |
	some name in {ref.secret.name | some ref in spec.secretsRef; ref.type == "Secret"}
]

_stack_for(spec) := object.union(object.filter(spec, ["secretsProvider", "environment"]), {
	"name": text_at(spec, ["stack"]),
	"config": array.flatten([
		[{"key": key, "value": value} | some key, value in spec.config],
		[{"key": key, "value": value, "secret": true} | some key, value in spec.secrets],
		[{"key": key, "value": ref.literal.value, "secret": true} | some key, ref in spec.secretsRef; ref.type == "Literal"],
	]),
})

_git_for(spec) := {"git": {"url": spec.projectRepo, "dir": text_at(spec, ["repoDir"]), "auth": auth}} if {
	filled(spec.projectRepo)
	typed := _git_auth_for(spec)
	auth := object.union(object.remove(_git_auth_by_secret(spec), typed), typed)
} else := {}

_git_auth_by_secret(spec) := {field: {"name": spec.gitAuthSecret, "key": key, "optional": true} |
	filled(spec.gitAuthSecret)
	some field, key in {"sshPrivateKey": "sshPrivateKey", "password": "password", "username": "username", "token": "accessToken"}
}

_git_auth_for(spec) := object.union_n(array.concat(
	[{field: _selector(object.get(spec, array.concat(["gitAuth"], path), {}))} |
		some [field, path] in [
			["sshPrivateKey", ["sshAuth", "sshPrivateKey"]], ["password", ["sshAuth", "password"]],
			["username", ["basicAuth", "userName"]], ["password", ["basicAuth", "password"]], ["token", ["accessToken"]],
		]
	],
	[{"githubApp": {field: _selector(ref)}} | some field, ref in spec.gitAuth.githubApp],
))

_selector(ref) := object.filter(ref.secret, ["name", "key"])

# The Program that a URL of the operator's file server stands for, as {namespace, name}.
served_program(address) := {"namespace": home, "name": name} if {
	filled(address)
	[[_, home, name]] := regex.find_all_string_submatch_n(`^/programs/([^/]+)/([^/]+)/\+?\d+$`, pulwark.url(address).path, 1)
}

# The URL is where the operator, or Flux, serves the source that the owner Stack names. The source's
# status says where that is; only its last segment changes with a revision.
serves_owner_source(address) if _folder_of(address) == _owner_source_folder

# With no status to go by, the path must be the source's, on a server of the cluster that is not the tenant's.
serves_owner_source(address) if {
	not _owner_source_folder
	folder := _folder_of(address)
	kind := replace(lower(_owner_source.kind), "program", "programs")
	folder.path == concat("/", ["", kind, namespace, _owner_source.name])
	_shared_server(folder.host)
}

_owner_source := owner_stack.spec.fluxSource.sourceRef if {
	is_object(owner_stack.spec.fluxSource)
} else := {"apiVersion": "pulumi.com/v1", "kind": "Program", "name": owner_stack.spec.programRef.name}

_owner_source_folder := _folder_of(source_named(_owner_source).status.artifact.url)

_folder_of(address) := object.union(parts, {"path": regex.replace(parts.path, `/[^/]*$`, "")}) if {
	parts := object.filter(pulwark.url(address), ["scheme", "host", "port", "path"])
}

_shared_server(host) if host in {"localhost", "127.0.0.1"}

# SERVICE.NAMESPACE counts without .svc only where a hyphen shows that it ends in no top-level domain.
_shared_server(host) if {
	regex.match(`^[\w-]+\.([\w-]+\.svc(\.cluster\.local)?|\w+(-\w+)+)$`, host)
	split(host, ".")[1] != namespace
}

# The object behind a reference to a Program or a Flux source, if it exists and may be read.
source_named(reference) := found if {
	resource := resource_of(reference)
	pulwark.readable({"resource": resource})
	found := pulwark.get({"resource": resource, "namespace": namespace, "name": reference.name, "live": true})
}
