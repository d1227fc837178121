package pulwark.lib

is_stack(obj) if {
	obj.kind == "Stack"
	startswith(obj.apiVersion, "pulumi.com/")
}

# Deleting the Stack destroys its resources.
armed(obj) if {
	obj.spec.destroyOnFinalize == true
	is_stack(obj)
	not previews_only(obj)
}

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
	stack := stack_named(namespace, subject.spec.workspaceName)
	same_stack_name(stack_name(stack), split_stack_name(text_at(subject, ["spec", "stackName"])))
} else := subject

# A Stack's Pulumi stack as {org, project, stack}. What the name leaves out is "".
stack_name(stack) := split_stack_name(text_at(stack, ["spec", "stack"]))

split_stack_name(name) := _name_from(split(name, "/"))

_name_from(parts) := {"org": lower(parts[0]), "project": parts[1], "stack": parts[2]} if {
	count(parts) == 3
} else := {"org": lower(parts[0]), "project": "", "stack": parts[1]} if {
	count(parts) == 2
} else := {"org": "", "project": "", "stack": concat("/", parts)}

# Two names agree in all that both of them say.
same_stack_name(a, b) if {
	a.stack == b.stack
	count({a.org, b.org} - {""}) < 2
	count({a.project, b.project} - {""}) < 2
}

# Where a Stack or a Workspace keeps its state: {path, url}, or {path, from} when a reference
# hides the URL. The operator applies these in the reverse order, so the first one wins.
backend(obj) := found if {
	found := [_backend_from([root, "podTemplate", "spec", "containers", i, "env", j], variable) |
		[root, spec] := _workspace_of(obj)
		some i, container in spec.podTemplate.spec.containers
		container.name == "pulumi"
		some j, variable in container.env
		variable.name == "PULUMI_BACKEND_URL"
	][0]
} else := found if {
	found := [_backend_from([root, "env", j], variable) |
		[root, spec] := _workspace_of(obj)
		some j, variable in spec.env
		variable.name == "PULUMI_BACKEND_URL"
	][0]
} else := found if {
	found := _backend_from(["spec", "envRefs", "PULUMI_BACKEND_URL"], as_variable(obj.spec.envRefs.PULUMI_BACKEND_URL))
} else := {"path": ["spec", "backend"], "url": obj.spec.backend} if {
	filled(obj.spec.backend)
} else := {"path": ["spec", "backend"], "url": "https://api.pulumi.com", "default": true}

_workspace_of(obj) := [["spec"], obj.spec] if {
	obj.kind == "Workspace"
} else := [["spec", "workspaceTemplate", "spec"], obj.spec.workspaceTemplate.spec]

_backend_from(path, variable) := {"path": path, "from": concat(":", ["reference", source.name, source.key])} if {
	source := [found | some found in variable.valueFrom; found.name; found.key][0]
} else := {"path": path, "from": "reference"} if {
	count(variable.valueFrom) > 0
} else := {"path": path, "url": variable.value} if {
	filled(variable.value)
} else := {"path": path, "url": "https://api.pulumi.com"}

# A backend in a form that is the same for every spelling.
backend_id(obj) := backend_address(found.url) if {
	found := backend(obj)
	found.url
} else := backend(obj).from
