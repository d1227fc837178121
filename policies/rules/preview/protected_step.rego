# METADATA
# title: An update keeps what was protected
# description: |
#   Finds the delete or replace of a resource that was protected before the update, by Pulumi's
#   `protect` option or by the label `pulwark.dev/protect: "true"`, on the resource or on the
#   Namespace of a Stack or of what holds data. Pulumi itself lets an update unprotect a resource
#   and replace it at once, and lets it delete a Namespace or a CRD with protected objects in it.
#   A digest hides unchanged resources, so give `--state` to see those. Unprotecting alone warns.
# custom:
#   match: [{preview: true}]
package pulwark.rules.preview.protected_step

import data.pulwark.lib.preview

deny contains _finding(steps, sprintf("%s would be %s", [_named(steps), preview.fate(steps[0])])) if {
	some steps in preview.by_cause(_protected(preview.destroyed))
}

deny contains finding if {
	some holder in preview.destroyed_holders
	inside := _protected([step |
		some step in preview.taken_with(holder)
		not step.destroys
		not step.urn in input.excepted
	])
	inside != []
	finding := _finding([holder], sprintf(
		"%s would be %s and take %s with it",
		[preview.title(holder), preview.fate(holder), _named(inside)],
	))
}

warn contains finding if {
	some steps in preview.batches([step |
		count(_unprotected) > 0
		some step in input.preview.steps
		step.urn in _unprotected
		not step.destroys
		not step.urn in input.excepted
	])
	finding := {
		"subject": steps[0].urn,
		"msg": sprintf("%s would lose protection, so a later update could destroy it", [preview.titles(steps)]),
		"fix": "If that is not meant, protect it again",
	}
}

_finding(steps, what) := {
	"subject": steps[0].urn,
	"msg": sprintf("%s: %s", [what, cause.why]),
	"fix": sprintf("%s. %s", [cause.keep, preview.to_destroy(steps)]),
} if {
	cause := preview.cause(steps[0])
}

_named([step]) := sprintf("the protected %s", [preview.title(step)])

_named(steps) := sprintf("%d protected resources (%s)", [count(steps), preview.titles(steps)]) if count(steps) > 1

_protected(steps) := [step |
	nearby := preview.in_namespaces_labelled(steps, "true")
	urns := union({
		{other.urn | some other in preview.having(steps, ["old", "protect"], true)},
		preview.labelled(steps, "true"),
		{other.urn | some other in preview.holding_data(nearby, [])},
		{other.urn | some other in nearby; preview.is_stack(other)},
	})
	count(urns) > 0
	some step in steps
	step.urn in urns
]

_unprotected contains step.urn if {
	some step in preview.having(input.preview.steps, ["old", "protect"], true)
	step.new.protect == false
}

_unprotected contains step.urn if {
	some step in preview.having(input.preview.steps, ["old", "inputs", "metadata", "labels", "pulwark.dev/protect"], "true")
	is_object(step.new.inputs.metadata)
	labels := object.get(step.new.inputs.metadata, "labels", {})
	is_object(labels)
	object.get(labels, "pulwark.dev/protect", "false") == "false"
}

_unprotected contains step.urn if {
	some step in preview.tagged(input.preview.steps, "true")
	inputs := step.new.inputs
	is_object(inputs)
	not is_string(object.get(inputs, "tags", null))
	not _still_tagged(inputs)
}

_still_tagged(inputs) if preview.tag(inputs) != "false"
