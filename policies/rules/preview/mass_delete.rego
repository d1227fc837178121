# METADATA
# title: An update deletes no more than was meant
# description: |
#   Finds a component, such as a chart, that stays while all its children go and fewer take their
#   place, and an update with more than `max` deletes. Replacements, providers, components and
#   retained resources are not counted. `--allow` on a component covers its children.
#   A digest hides unchanged resources, so without `--state` some children may stay unseen. The
#   rule then denies from five deleted children, or when they outnumber the resources that might
#   be their siblings, and warns from two. It passes under `--disposable`.
# custom:
#   match: [{preview: true}]
#   parameters:
#     max: {type: integer, default: 20, description: The most deletes that one update may have.}
package pulwark.rules.preview.mass_delete

import data.pulwark.lib.preview

deny contains _emptied_finding(urn, lost) if {
	some urn, lost in _emptied
	_likely(urn)
}

deny contains finding if {
	count(_deleted) > input.parameters.max
	reported := graph.reachable(_family, {urn | some urn, _ in _emptied; _likely(urn)} | _allowed)
	steps := preview.without(_deleted, reported)
	lost := _resources(steps)
	count(lost) > input.parameters.max
	subject := _origin(steps)
	finding := {
		"subject": subject,
		"msg": sprintf(
			"%d resources would be deleted, more than the limit of %d (%s)",
			[count(lost), input.parameters.max, preview.titles(lost)],
		),
		"fix": _fix(_keep(subject), subject),
	}
}

warn contains _emptied_finding(urn, lost) if {
	some urn, lost in _emptied
	not _likely(urn)
	count(_gone[urn]) >= 2
}

_deleted := [] if {
	input.settings.disposable
} else := preview.deleted

_resources(steps) := preview.without(preview.having(steps, ["custom"], true), _providers)

_providers := {step.urn |
	some token, steps in preview.by_type
	startswith(token, "pulumi:providers:")
	some step in steps
}

# The URNs of each parent's deleted children.
_gone := _urns_by_parent(_deleted)

_urns_by_parent(steps) := {parent: [step.urn | some step in children] | some parent, children in pulwark.group(steps, ["parent"])}

# The same as a graph, in which every node has an entry.
_family := object.union({step.urn: [] | some step in _deleted}, _gone)

# What is allowed, and all that is under it, through parents that stay as well.
_allowed := {urn |
	count(input.excepted) > 0
	childless := {step.urn: [] | some step in input.preview.steps}
	some urn in graph.reachable(object.union(childless, _urns_by_parent(input.preview.steps)), input.excepted)
}

# The components that stay while their children go, with the resources that each loses.
_emptied := {urn: lost |
	some urn, children in _gone
	_is_staying_component(urn)
	not _moved_from[urn]
	_children_that({"same", "update", "replace", "read"}, urn) == 0
	_children_that({"create", "import"}, urn) < count(children)
	lost := _resources([preview.step_of(child) | some child in (graph.reachable(_family, children) - _covered(urn))])
	lost != []
}

# An allowed component keeps its finding, which the report shows as let through.
_covered(urn) := set() if {
	urn in input.excepted
} else := _allowed

# A child stays, too, when an alias renames its parent or gives it another.
_moved_from := pulwark.group(input.preview.steps, ["old", "parent"])

_children_that(ops, urn) := sum([count(steps) | some op, steps in pulwark.group(preview.by_parent[urn], ["op"]); op in ops])

_is_staying_component(urn) if {
	step := preview.step_of(urn)
	not step.custom
	step.op != "delete"
	step.type != "pulumi:pulumi:Stack"
}

# Of a parent that a digest hides, only the type is known.
_is_staying_component(urn) if {
	not preview.step_of(urn)
	token := preview.type_of(urn)
	token != "pulumi:pulumi:Stack"
	not _is_custom_type(token)
}

_is_custom_type(token) if {
	regex.match(`^kubernetes:[^:]+/v\d[^:]*:`, token)
	not regex.match(`^kubernetes:(helm\.sh/v\d+:Chart$|yaml/|kustomize/)`, token)
}

_is_custom_type(token) if {
	not startswith(token, "kubernetes:")
	split(token, ":")[0] in _provider_packages
	not regex.match(`^(aws|azure|gcp):[^/]+$`, token) # these providers' own types have a slash
}

_provider_packages := {split(token, ":")[0] |
	some tokens in [
		object.keys(preview.stateful_types),
		object.keys(pulwark.group(preview.having(preview.destroyed, ["custom"], true), ["type"])),
	]
	some token in tokens
}

# How many hidden resources could be unchanged children: all but those known to be parents or providers.
_unseen := 0 if {
	input.preview.unlisted == 0
} else := input.preview.unlisted - count({urn |
	some urn in (object.keys(preview.by_parent) | object.keys(pulwark.group(input.preview.steps, ["provider"])))
	not preview.step_of(urn)
	not preview.is_default_provider(urn) # never counted
})

_likely(urn) if count(_gone[urn]) > _unseen

_likely(urn) if count(_gone[urn]) >= 5

_emptied_finding(urn, lost) := {
	"subject": urn,
	"msg": sprintf("%s stays, but %s: %s would be deleted (%s)", [
		preview.title_of(urn),
		_how_many,
		preview.counted(count(lost), "resource"),
		preview.titles(lost),
	]),
	"fix": _fix(sprintf("To lose nothing, find out why it makes none, as a chart may with wrong values%s", [_hint]), urn),
}

_how_many := "all its children go" if _unseen <= 0

_how_many := "all its children that the preview shows go" if _unseen > 0

_hint := "" if _unseen <= 0

_hint := "; if some stay unchanged, check with --state to show it" if _unseen > 0

# The one deleted resource from which all these descend, or else the stack.
_origin(steps) := urn if {
	[urn] = [step.urn |
		some parent, children in pulwark.group(steps, ["parent"])
		not _goes(parent)
		some step in children
	]
} else := preview.root

_goes(urn) if preview.step_of(urn).op == "delete"

_keep(urn) := preview.cause(preview.step_of(urn)).keep if {
	urn != preview.root
} else := "To lose nothing, check that this is the right stack, branch and configuration"

_fix(keep, urn) := sprintf("%s. To DESTROY them, check again with %s", [keep, preview.allow(urn)])
