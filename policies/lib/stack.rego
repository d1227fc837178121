package pulwark.lib

is_stack(obj) if {
	obj.kind == "Stack"
	startswith(obj.apiVersion, "pulumi.com/")
}

# Deleting the Stack destroys its resources.
armed(obj) if {
	obj.spec.destroyOnFinalize == true
	is_stack(obj)
	not obj.spec.preview == true
}

# The operator can destroy without the source once it knows the project, unless told to run the program.
destroy_needs_source(stack) if not stack.status.projectInfo

destroy_needs_source(stack) if stack.spec.runProgram == true

# The update template is merged last, so it can make a preview Stack act.
previews_only(stack) if {
	stack.spec.preview == true
	not object.get(stack, ["spec", "updateTemplate", "spec", "type"], "") in {"up", "destroy"}
}

stack_named(home, name) := pulwark.get({"resource": "stacks.pulumi.com", "namespace": home, "name": name, "live": true})

stacks_in(home) := pulwark.list({"resource": "stacks.pulumi.com", "namespace": home, "live": true})

# The live Stack that owns the subject.
owner_stack := [stack |
	some reference in subject.metadata.ownerReferences
	is_stack(reference)
	stack := stack_named(namespace, reference.name)
	refers_to(reference, stack)
][0]

# The Stack whose level is the subject's: itself, or the one that a Workspace or an Update acts for.
# One that acts for no Stack answers for itself.
governing_stack := subject if {
	operator_kind == "Stack"
} else := stack if {
	operator_kind == "Workspace"
	stack := stack_named(namespace, subject.metadata.name)
} else := stack if {
	operator_kind == "Update"
	stack := stack_named(namespace, text_at(subject, ["spec", "workspaceName"]))
	_may_name(text_at(subject, ["spec", "stackName"]), stack)
} else := subject

# With no name, Pulumi takes the stack that the Workspace has selected.
_may_name("", _)

_may_name(name, stack) if same_stack_name(known_stack_name(stack), split_stack_name(name))

# A Stack's Pulumi stack as {org, project, stack}. What the name leaves out is "".
stack_name(stack) := split_stack_name(text_at(stack, ["spec", "stack"]))

split_stack_name(name) := _name_from(split(name, "/"))

_name_from(parts) := {"org": lower(parts[0]), "project": parts[1], "stack": parts[2]} if {
	count(parts) == 3
} else := {"org": lower(parts[0]), "project": "", "stack": parts[1]} if {
	count(parts) == 2
} else := {"org": "", "project": "", "stack": concat("/", parts)}

# A Stack's name, with what its Program and its status say of the parts that the name leaves out.
known_stack_name(stack) := {"org": org, "project": project, "stack": name.stack} if {
	name := stack_name(stack)
	link := _linked_name(stack)
	org := _first_filled([name.org, link.org])
	project := _first_filled([
		name.project,
		text_at(stack, ["spec", "programRef", "name"]),
		text_at(stack, ["status", "projectInfo", "name"]),
		link.project,
	])
}

_linked_name(stack) := split_stack_name(name) if {
	link := text_at(stack, ["status", "lastUpdate", "permalink"])
	[[_, name]] := regex.find_all_string_submatch_n(`^https://[^/]+/([^/]+/[^/]+/[^/]+)/(?:updates|previews)/`, link, 1)
} else := split_stack_name("")

_first_filled(texts) := array.concat([text | some text in texts; text != ""], [""])[0]

# All that a name says is in another, so it cannot pick a different organization or project.
says_no_more(name, other) if {
	every part, value in name {
		value in {"", other[part]}
	}
}

# Two names agree in all that both of them say.
same_stack_name(a, b) if {
	a.stack == b.stack
	count({a.org, b.org} - {""}) < 2
	count({a.project, b.project} - {""}) < 2
}

# Where a Stack or a Workspace keeps its state: {path, url}, or {path, from} when a reference
# hides the URL. The first of these places wins, and within a list the last variable.
backend(obj) := found if {
	[root, spec] := _workspace_of(obj)
	found := _backend_in(root, spec)
} else := found if {
	found := _backend_from(["spec", "envRefs", "PULUMI_BACKEND_URL"], as_variable(obj.spec.envRefs.PULUMI_BACKEND_URL))
} else := _backend_from(["spec", "backend"], {"value": obj.spec.backend}) if {
	filled(obj.spec.backend)
} else := {"path": ["spec", "backend"], "url": "https://api.pulumi.com", "default": true}

_backend_in(root, spec) := found if {
	spec.podTemplate.spec.containers
	found := array.reverse([_backend_from([root, "podTemplate", "spec", "containers", i, "env", j], variable) |
		some i, container in spec.podTemplate.spec.containers
		container.name == "pulumi"
		some j, variable in container.env
		variable.name == "PULUMI_BACKEND_URL"
	])[0]
} else := found if {
	spec.env
	found := array.reverse([_backend_from([root, "env", j], variable) |
		some j, variable in spec.env
		variable.name == "PULUMI_BACKEND_URL"
	])[0]
}

_workspace_of(obj) := [["spec"], obj.spec] if {
	obj.kind == "Workspace"
} else := [["spec", "workspaceTemplate", "spec"], obj.spec.workspaceTemplate.spec]

_backend_from(path, variable) := {"path": path, "url": variable.value} if {
	filled(variable.value)
	not expands(variable.value)
} else := {"path": path, "from": concat(":", ["reference", backend_address(variable.value)])} if {
	filled(variable.value)
} else := {"path": path, "from": concat(":", ["reference", source.name, source.key])} if {
	source := [found | some found in variable.valueFrom; filled(found.name); filled(found.key)][0]
} else := {"path": path, "from": "reference"} if {
	is_object(variable.valueFrom)
} else := {"path": path, "url": "https://api.pulumi.com", "default": true}

# Kubernetes puts other variables' values in place of $(NAME). A file stays in the pod whatever they are.
expands(url) if {
	contains(url, "$(")
	not startswith(url, "file:")
}

# A backend in a form that is the same for every spelling.
backend_id(obj) := backend_address(found.url) if {
	found := backend(obj)
	found.url
} else := backend(obj).from
