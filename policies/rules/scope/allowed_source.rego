# METADATA
# title: Code, state and images come from allowed places
# description: |
#   Refuses a repository, a backend, an image or a Program's resource type outside its list, if one is given. Each
#   entry is a glob. Addresses are compared by what they mean: case, `.git`, ports, scp-style git
#   addresses and dot segments make no difference, and a wildcard in a host stays in the host. A Flux
#   source is judged by its URL. Once `backends` is set, a backend that a Secret or an `envFrom` could
#   supply is refused, since it cannot be seen.
# custom:
#   match:
#     - resources: [stacks.pulumi.com, programs.pulumi.com, workspaces.auto.pulumi.com]
#       operations: [CREATE, UPDATE]
#   parameters:
#     repos: {type: array, items: {type: string, format: glob}, description: "Such as https://github.com/acme/*."}
#     backends: {type: array, items: {type: string, format: glob}, description: "Such as s3://acme-state/*."}
#     images: {type: array, items: {type: string, format: glob}, description: "Such as pulumi/pulumi, for any of its tags."}
#     types: {type: array, items: {type: string, format: glob}, description: "Such as kubernetes:*, in the short or the long form."}
#   reads: [stacks.pulumi.com]
package pulwark.rules.scope.allowed_source

import data.pulwark.lib

deny contains _refusal("repos", "the repository", _shown(lib.repo_address(repo.url)), repo.path) if {
	not "*" in input.parameters.repos
	some repo in (lib.repositories | _flux_repositories)
	not _repo_allowed(repo.url)
	not _operators_own(repo)
}

deny contains {
	"msg": sprintf("the URL of %s %s cannot be read, so it is not known to be allowed", [source.kind, source.name]),
	"field": "spec.fluxSource.sourceRef",
	"fix": "Create the source first. If it exists, have Pulwark granted the right to read its kind",
} if {
	not "*" in input.parameters.repos
	source := input.review.object.spec.fluxSource.sourceRef
	count(_flux_repositories) == 0
}

deny contains _refusal("backends", "the backend", _shown(address), lib.flat(backend.path)) if {
	not "*" in input.parameters.backends
	some backend in _backends
	address := lib.backend_address(backend.url)
	not _backend_allowed(address)
}

deny contains {
	"msg": "the backend may come from a Secret or a ConfigMap, so it is not known to be allowed",
	"field": lib.flat(path),
	"fix": "Give the backend in spec.backend, and nowhere else",
} if {
	not "*" in input.parameters.backends
	some path in _hidden_backends
}

deny contains _refusal("images", "the image", image.name, image.path) if {
	not "*" in input.parameters.images
	some image in lib.images
	not _image_allowed(lib.image_address(image.name))
}

deny contains _refusal("types", "the type", resource.type, ["program", "resources", name, "type"]) if {
	not "*" in input.parameters.types
	some name, resource in input.review.object.program.resources
	is_string(resource.type)
	not _type_allowed(resource.type)
}

_refusal(list, what, value, path) := {
	"msg": sprintf("%s %s is not allowed", [what, value]),
	"field": path,
	"fix": lib.use_one_of(input.parameters[list]),
}

# In a mistyped address, what stands before an @ may be a password.
_shown(address) := regex.replace(address, `://.*@`, "://[hidden]@")

_flux_repositories contains {"path": ["spec", "fluxSource", "sourceRef"], "url": url} if {
	spec := lib.source_named(input.review.object.spec.fluxSource.sourceRef).spec
	url := _url_of(spec)
}

_url_of(source) := source.url if {
	lib.filled(source.url)
} else := concat("/", [lib.text_at(source, ["endpoint"]), lib.text_at(source, ["bucketName"])])

_operators_own(repo) if {
	repo.path == [["spec"], "flux", "url"]
	lib.serves_owner_source(repo.url)
}

_repo_allowed(url) if {
	some pattern in input.parameters.repos
	lib.address_matches(lib.repo_address(pattern), lib.repo_address(url))
}

_backend_variables := [variable | some variable in lib.variables; variable.name == "PULUMI_BACKEND_URL"]

# Every backend that is named, and the default where none is.
_backends contains {"path": variable.path, "url": variable.value} if {
	some variable in _backend_variables
	lib.filled(variable.value)
	not lib.expands(variable.value)
}

_backends contains {"path": ["spec", "backend"], "url": lib.subject.spec.backend} if {
	lib.filled(lib.subject.spec.backend)
	not lib.expands(lib.subject.spec.backend)
}

_backends contains object.filter(lib.backend(lib.subject), ["path", "url"]) if lib.operator_kind != "Program"

_hidden_backends contains variable.path if {
	some variable in _backend_variables
	variable.value == null
}

_hidden_backends contains found.path if {
	found := lib.backend(lib.subject)
	found.from
}

# A variable that is set by name wins over these.
_hidden_backends contains path if {
	lib.backend(lib.subject).default
	some path in _bulk_environments
}

_bulk_environments contains ["spec", field] if {
	some field in ["envs", "envSecrets"]
	lib.subject.spec[field][0]
}

_bulk_environments contains [holder.path, "envFrom"] if {
	some holder in lib.environments
	holder.spec.envFrom[0]
}

_backend_allowed(address) if {
	some pattern in input.parameters.backends
	lib.address_matches(lib.backend_address(pattern), address)
}

_image_allowed(address) if {
	some pattern in input.parameters.images
	some form in {address, regex.replace(address, `@.*$`, ""), regex.replace(address, `(:[^/@]*)?(@.*)?$`, "")}
	lib.address_matches(lib.image_address(pattern), form)
}

_type_allowed(token) if {
	some spelling in lib.type_spellings(token)
	lib.matches_any(input.parameters.types, spelling)
}
