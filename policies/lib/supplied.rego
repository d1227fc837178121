package pulwark.lib

# What the subject's live owner Stack has the operator write: the object that the operator builds,
# and the template that it lays over it. The engine tolerates a finding that one of these also has,
# so the operator needs no exemption, and a forged owner reference gains nothing that the Stack lacks.
supplied_by_owner := [_as_subject(_workspace_for(owner_stack.spec)), _as_subject(_template("workspaceTemplate"))] if {
	operator_kind == "Workspace"
} else := [_as_subject(object.union(_update_for(owner_stack), _template("updateTemplate")))] if {
	operator_kind == "Update"
}

_as_subject(spec) := object.union(object.remove(subject, ["spec"]), {"spec": spec})

# A template has no account of its own unless it names one.
_template(field) := object.union(
	{"serviceAccountName": _account(owner_stack.spec)},
	object.get(owner_stack.spec, [field, "spec"], {}),
)

_update_for(stack) := {"workspaceName": stack.metadata.name, "stackName": text_at(stack, ["spec", "stack"])}

_workspace_for(spec) := {
	"serviceAccountName": _account(spec),
	"env": _env_for(spec),
	"envFrom": array.concat(
		[{"configMapRef": {"name": name}} | some name in spec.envs],
		[{"secretRef": {"name": name}} | some name in spec.envSecrets],
	),
	"git": {"url": text_at(spec, ["projectRepo"]), "auth": _git_auth_for(spec)},
	"stacks": [{
		"name": text_at(spec, ["stack"]),
		"secretsProvider": text_at(spec, ["secretsProvider"]),
		"config": _config_for(spec),
	}],
	"podTemplate": {"spec": {"volumes": [{"secret": {"secretName": name}} | name := spec.secretsRef[_].secret.name]}},
}

_account(spec) := spec.serviceAccountName if {
	filled(spec.serviceAccountName)
} else := "default"

_env_for(spec) := array.concat(
	[object.union({"name": name}, as_variable(ref)) | some name, ref in spec.envRefs],
	array.concat(
		[{"name": "PULUMI_BACKEND_URL", "value": spec.backend} | filled(spec.backend)],
		[{"name": "PULUMI_ACCESS_TOKEN", "valueFrom": {"secretKeyRef": {"name": name, "key": "accessToken"}}} |
			name := spec.accessTokenSecret
		],
	),
)

_config_for(spec) := array.concat(
	[{"key": key, "value": value} | some key, value in spec.config],
	array.concat(
		[{"key": key, "value": value, "secret": true} | some key, value in spec.secrets],
		[{"key": key, "value": ref.literal.value, "secret": true} | some key, ref in spec.secretsRef],
	),
)

_git_auth_for(spec) := {field: {"name": spec.gitAuthSecret, "key": key} | some field, key in keys} if {
	filled(spec.gitAuthSecret)
	keys := {"sshPrivateKey": "sshPrivateKey", "password": "password", "username": "username", "token": "accessToken"}
} else := object.union_n(array.concat(
	[{field: _selector(object.get(spec.gitAuth, path, {}))} |
		some [field, path] in [
			["token", ["accessToken"]], ["username", ["basicAuth", "userName"]], ["password", ["basicAuth", "password"]],
			["sshPrivateKey", ["sshAuth", "sshPrivateKey"]], ["password", ["sshAuth", "password"]],
		]
	],
	[{"githubApp": {field: _selector(ref)}} | some field, ref in spec.gitAuth.githubApp],
))

_selector(ref) := object.filter(ref.secret, ["name", "key"])

# The Program that a URL of the operator's file server stands for, as {namespace, name}.
served_program(address) := {"namespace": home, "name": name} if {
	[[_, home, name]] := regex.find_all_string_submatch_n(`^/programs/([^/]+)/([^/]+)(?:/|$)`, pulwark.url(address).path, 1)
}

# The URL is where the operator, or Flux, serves the source that the owner Stack names.
serves_owner_source(address) if {
	served_program(address) == {"namespace": namespace, "name": owner_stack.spec.programRef.name}
	_served_like(address, {"apiVersion": "pulumi.com/v1", "kind": "Program", "name": owner_stack.spec.programRef.name})
}

serves_owner_source(address) if {
	source := owner_stack.spec.fluxSource.sourceRef
	contains(pulwark.url(address).path, concat("/", ["", lower(source.kind), namespace, source.name, ""]))
	_served_like(address, source)
}

# The source's status names the server. Where it does not yet, the server must at least be inside the cluster.
_served_like(address, source) if {
	known := pulwark.url(source_named(source).status.artifact.url)
	known.host == pulwark.url(address).host
} else if {
	regex.match(`^(localhost|127\.0\.0\.1|[\w-]+|.+\.svc(\.cluster\.local)?)$`, pulwark.url(address).host)
}

# The object behind a reference to a Program or a Flux source, if it exists and may be read.
source_named(reference) := found if {
	resource := resource_of(reference)
	pulwark.readable({"resource": resource})
	found := pulwark.get({"resource": resource, "namespace": namespace, "name": reference.name, "live": true})
}
