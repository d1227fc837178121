# METADATA
# description: The steps of a preview, and how findings speak of them.
package pulwark.lib.preview

# A preview may have a hundred thousand steps. So pulwark.group picks out the few that a rule need
# look at; indexes are whole objects, which OPA builds once, where a partial rule would run again
# for each key; and lists are arrays, not sets.

by_op := pulwark.group(input.preview.steps, ["op"])

by_type := pulwark.group(input.preview.steps, ["type"])

by_parent := pulwark.group(input.preview.steps, ["parent"])

# having keeps the steps that have a value at a path.
having(steps, path, value) := object.get(pulwark.group(steps, path), [value], [])

# without leaves out the steps that have one of a set of URNs.
without(steps, urns) := steps if {
	count(urns) == 0
} else := [step | some step in steps; not step.urn in urns]

# The steps that end the life of a resource.
destroyed := having(input.preview.steps, ["destroys"], true)

# Those that this update's program asks for, and that nothing replaces.
deleted := [step |
	some step in having(destroyed, ["op"], "delete")
	not step.leftover
]

# step_of passes over a leftover, which shares its URN with the resource that replaced it.
step_of(urn) := step if {
	some step in _by_urn(type_of(urn))[urn]
	not step.leftover
}

_by_urn(token) := pulwark.group(by_type[token], ["urn"])

# The URN of the stack itself, the ancestor of all that the program declares.
root := sprintf(
	"urn:pulumi:%s::%s::pulumi:pulumi:Stack::%s-%s",
	[input.preview.stack, input.preview.project, input.preview.project, input.preview.stack],
)

type_of(urn) := regex.replace(split(urn, "::")[2], `^.*\$`, "")

name_of(urn) := concat("::", array.slice(split(urn, "::"), 3, count(urn)))

is_default_provider(urn) if regex.match(`::pulumi:providers:[^:]+::default(_|$)`, urn)

# title names a resource for people: a Kubernetes object as kubectl knows it, any other as the program does.
title(step) := sprintf("%s %s/%s", [live.kind, live.namespace, live.name]) if {
	live := step.old.object
	live.namespace
} else := sprintf("%s %s", [step.old.object.kind, step.old.object.name]) if {
	step.old.object
} else := sprintf("%s %s", [step.type, step.name])

title_of(urn) := sprintf("%s %s", [type_of(urn), name_of(urn)])

# titles names the first few steps and counts the rest.
titles(steps) := _listed([title(step) | some step in array.slice(steps, 0, _named)], count(steps))

listed(names) := _listed(array.slice(names, 0, _named), count(names))

_named := 5

_listed(names, total) := sprintf("%s and %d more", [concat(", ", names), total - _named]) if {
	total > _named
} else := concat(", ", names)

counted(1, noun) := sprintf("1 %s", [noun])

counted(n, noun) := sprintf("%d %ss", [n, noun]) if n != 1

# allow gives the flag that lets a URN pass, quoted for a shell.
allow(urn) := sprintf("--allow '%s'", [replace(urn, "'", `'\''`)])

# to_destroy ends a fix with the flags that let these steps pass.
to_destroy(steps) := sprintf("To DESTROY it, check again with %s", [allow(steps[0].urn)]) if {
	count(steps) == 1
} else := sprintf("To DESTROY them, check again with %s", [_flags(steps)]) if {
	count(steps) <= _flagged
} else := sprintf(
	"To DESTROY them, allow each URN, in which * stands for any text; the first are %s",
	[_flags(array.slice(steps, 0, _named))],
)

_flagged := 20

_flags(steps) := concat(" ", [allow(step.urn) | some step in steps])

# grouped turns [key, value] pairs into an object with the values of each key, in their order.
grouped(pairs) := {key: [pair[1] | some pair in alike] | some key, alike in pulwark.group(pairs, [0])}
