# METADATA
# title: An update loses no data
# description: |
#   Finds the delete or replace of a type that holds data or other resources: claims, volumes,
#   Namespaces, CRDs, Helm Releases, armed Stacks, StatefulSets that lose their claims, common
#   database custom resources, and the databases, disks, buckets, keys, clusters and resource
#   groups of AWS, Azure and Google Cloud. `types` adds Pulumi type tokens, short or long, with no wildcards.
#   It passes where the resource or its Namespace was labelled `pulwark.dev/protect: "false"`
#   before the update, and under `--disposable`.
# custom:
#   match: [{preview: true}]
#   parameters:
#     types: {default: [], items: {type: string}, description: More Pulumi type tokens that hold data.}
package pulwark.rules.preview.data_loss_step

import data.pulwark.lib
import data.pulwark.lib.preview

deny contains _finding(steps) if some steps in preview.by_cause(_losses)

_losses := preview.without(steps, preview.labelled(steps, "false") | by_namespace) if {
	not input.settings.disposable
	steps := preview.holding_data(preview.destroyed, _more_types)
	by_namespace := {other.urn | some other in preview.in_namespaces_labelled(steps, "false")}
}

_more_types := {spelling | some token in input.parameters.types; some spelling in lib.type_spellings(token)}

_finding(steps) := {
	"subject": steps[0].urn,
	"msg": sprintf("%s: %s", [_loss(steps), cause.why]),
	"fix": sprintf("%s. %s", [cause.keep, preview.to_destroy(steps)]),
} if {
	cause := preview.cause(steps[0])
}

_loss([step]) := sprintf("%s would be %s, %s", [preview.title(step), preview.fate(step), _with(step)])

_loss(steps) := sprintf(
	"%d resources that hold data would be %s (%s)",
	[count(steps), preview.fate(steps[0]), preview.titles(steps)],
) if {
	count(steps) > 1
}

_with(step) := sprintf("%s, such as %s", [_consequence(step), preview.titles(taken)]) if {
	step.old.object.kind in {"Namespace", "CustomResourceDefinition"}
	taken := preview.taken_with(step)
	taken != []
} else := _consequence(step)

_consequence(step) := object.get(_consequences, kind, sprintf("losing what the %s holds", [kind])) if {
	kind := preview.holds(step)
}

_consequences := {
	"namespace": "with everything in it",
	"custom resource definition": "with every object of its kind",
	"release": "with every object that it installed",
	"resource group": "with everything in it",
	"stack": "which destroys every resource of its Pulumi stack",
	"set of claims": "losing the volumes of its pods",
	"key": "so that nothing encrypted with it can be read",
}
