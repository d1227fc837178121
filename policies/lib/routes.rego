package pulwark.lib

# Every place in the subject that configures a run, found once for a Stack, its templates, and a
# Workspace or an Update written directly. Each has a path, which a finding can give as its field.

workspace := {"path": ["spec", "workspaceTemplate", "spec"], "spec": input.review.object.spec.workspaceTemplate.spec} if {
	operator_kind == "Stack"
} else := {"path": ["spec"], "spec": input.review.object.spec} if {
	operator_kind == "Workspace"
}

update := {"path": ["spec", "updateTemplate", "spec"], "spec": input.review.object.spec.updateTemplate.spec} if {
	operator_kind == "Stack"
} else := {"path": ["spec"], "spec": input.review.object.spec} if {
	operator_kind == "Update"
}

pod := {"path": [workspace.path, "podTemplate", "spec"], "spec": workspace.spec.podTemplate.spec}

containers := [{"path": [pod.path, list, i], "spec": container} |
	spec := pod.spec
	some list in ["containers", "initContainers", "ephemeralContainers"]
	some i, container in spec[list]
]

volumes := [{"path": [pod.path, "volumes", i], "spec": volume} | some i, volume in pod.spec.volumes]

# All that has env and envFrom.
environments := array.concat([workspace], containers) if {
	workspace
} else := []

# A Stack's typed references, as {path, ref}.
refs := array.concat(
	[{"path": ["spec", field, name], "ref": ref} |
		some field in ["envRefs", "secretsRef"]
		some name, ref in input.review.object.spec[field]
	],
	[{"path": array.concat(["spec", "gitAuth"], path), "ref": ref} |
		auth := input.review.object.spec.gitAuth
		is_object(auth)
		some path in [
			["accessToken"], ["basicAuth", "userName"], ["basicAuth", "password"], ["sshAuth", "sshPrivateKey"],
			["sshAuth", "password"], ["githubApp", "appID"], ["githubApp", "installationID"], ["githubApp", "privateKey"],
		]
		ref := object.get(auth, path, null)
		ref != null
	],
)

# The run's variables, as {path, name, value}. A value that comes from a reference is null.
variables := array.concat(
	[{"path": ["spec", "envRefs", name], "name": name, "value": object.get(ref, ["literal", "value"], null)} |
		some name, ref in input.review.object.spec.envRefs
		is_object(ref)
	],
	[{"path": [holder.path, "env", i], "name": variable.name, "value": _value_of(variable)} |
		some holder in environments
		some i, variable in holder.spec.env
	],
)

_value_of(variable) := variable.value if {
	filled(variable.value)
} else := null if {
	variable.valueFrom
} else := ""

# The container variable that the operator makes of a typed reference.
as_variable(ref) := {"value": text_at(ref, ["literal", "value"])} if {
	ref.type == "Literal"
} else := {"valueFrom": {"secretKeyRef": object.filter(ref.secret, ["name", "key"])}} if {
	is_object(ref.secret)
} else := {"valueFrom": {"unknown": {}}}

# Selectors of one key of a Secret, as {path, selector}.
secret_selectors contains {"path": [holder.path, "env", i, "valueFrom", "secretKeyRef"], "selector": selector} if {
	some holder in environments
	some i, variable in holder.spec.env
	selector := variable.valueFrom.secretKeyRef
}

secret_selectors contains {"path": [workspace.path, "git", "auth", path], "selector": selector} if {
	auth := workspace.spec.git.auth
	is_object(auth)
	some path in [
		["token"], ["username"], ["password"], ["sshPrivateKey"],
		["githubApp", "appID"], ["githubApp", "installationID"], ["githubApp", "privateKey"],
	]
	selector := object.get(auth, path, null)
	selector != null
}

# Every Secret that the subject names, as {path, namespace, name}.
secrets contains {"path": [route.path, "secret"], "namespace": _or_own(secret), "name": secret.name} if {
	some route in refs
	secret := route.ref.secret
}

secrets contains {"path": path, "namespace": namespace, "name": name} if {
	some [path, name] in _secret_names
	filled(name)
}

_or_own(reference) := reference.namespace if {
	filled(reference.namespace)
} else := namespace

_secret_names contains [["spec", field], name] if {
	some field in ["accessTokenSecret", "gitAuthSecret"]
	name := input.review.object.spec[field]
}

_secret_names contains [["spec", "envSecrets", i], name] if some i, name in input.review.object.spec.envSecrets

_secret_names contains [route.path, route.selector.name] if some route in secret_selectors

_secret_names contains [[holder.path, "envFrom", i, "secretRef"], name] if {
	some holder in environments
	some i, source in holder.spec.envFrom
	name := source.secretRef.name
}

_secret_names contains [[pod.path, "imagePullSecrets", i], secret.name] if some i, secret in pod.spec.imagePullSecrets

_secret_names contains [[volume.path, driver, "secretName"], name] if {
	some volume in volumes
	some driver, source in volume.spec
	name := source.secretName
}

_secret_names contains [[volume.path, driver, field], name] if {
	some volume in volumes
	some driver, source in volume.spec
	some field in ["secretRef", "nodePublishSecretRef"]
	name := source[field].name
}

_secret_names contains [[volume.path, "projected", "sources", i, "secret"], name] if {
	some volume in volumes
	some i, source in volume.spec.projected.sources
	name := source.secret.name
}

# Every service account that the subject names, as {path, name}, the weightiest first.
service_accounts := [{"path": [holder.path, field], "name": name} |
	some holder in array.flatten([[pod | pod], [workspace | workspace], _stack_spec])
	some field in ["serviceAccountName", "serviceAccount"]
	name := holder.spec[field]
	filled(name)
]

# The one in effect, if one is named. The operator always sets serviceAccountName, so its old alias never counts.
service_account := [account | some account in service_accounts; account.path[1] == "serviceAccountName"][0]

_stack_spec := [{"path": ["spec"], "spec": input.review.object.spec} | operator_kind == "Stack"]

# Every image that the subject names, as {path, name}.
images contains {"path": [holder.path, "image"], "name": holder.spec.image} if {
	some holder in environments
	filled(holder.spec.image)
}

images contains {"path": [volume.path, "image", "reference"], "name": volume.spec.image.reference} if {
	some volume in volumes
	filled(volume.spec.image.reference)
}

# Every address that the subject fetches code from, as {path, url}.
repositories contains {"path": ["spec", "projectRepo"], "url": input.review.object.spec.projectRepo} if {
	filled(input.review.object.spec.projectRepo)
}

repositories contains {"path": [workspace.path, source, "url"], "url": address} if {
	some source in ["git", "flux"]
	address := workspace.spec[source].url
	filled(address)
}

repositories contains {"path": [volume.path, "gitRepo", "repository"], "url": volume.spec.gitRepo.repository} if {
	some volume in volumes
	filled(volume.spec.gitRepo.repository)
}

repositories contains {"path": ["program", "packages", name], "url": regex.replace(source, `@[^/@]*$`, "")} if {
	some name, source in input.review.object.program.packages
	filled(source)
	regex.match(`://|^[^/]+\.[a-z]+[/:]`, source)
}
