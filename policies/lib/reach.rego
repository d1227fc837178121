package pulwark.lib

# The Stacks whose resources the subject acts on.
stacks_at_stake := {governing_stack} if {
	count(_reached) == 0
} else := _reached | ({governing_stack} - {subject})

# Any Workspace can act on a stack that it can name, a preview Stack's too.
_reached contains stack if {
	operator_kind == "Update"
	not _keeps_to_its_stack
	some stack in stacks_in(namespace)
	same_stack_name(known_stack_name(stack), _wanted_name)
	not previews_only(stack)
	_on_its_backend(stack)
}

_update_name := split_stack_name(text_at(subject, ["spec", "stackName"]))

_governing_name := known_stack_name(governing_stack) if is_stack(governing_stack)

_wanted_name := object.union(_governing_name, {part: value | some part, value in _update_name; value != ""}) if {
	_governing_name
} else := _update_name

_keeps_to_its_stack if {
	says_no_more(_update_name, _governing_name)
	not previews_only(governing_stack)
}

# Where the Update's own Stack is known, a namesake on another backend is another stack.
_on_its_backend(_) if not _governing_name

_on_its_backend(stack) if backend_id(stack) == backend_id(governing_stack)
