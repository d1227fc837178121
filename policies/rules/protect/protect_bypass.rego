# METADATA
# title: No setting forces a replacement or switches protection off
# description: |
#   Refuses `replace` lists in an Update or an `updateTemplate`, and the variables
#   `PULUMI_OPTION_REPLACE`, `PULUMI_OPTION_TARGET_REPLACE` and `PULUMI_OPTION_IGNORE_PROTECT`, which
#   the Pulumi CLI reads as flags. It passes where the Stack is disposable, as is any other that
#   an Update's stack name could mean.
# custom:
#   match:
#     - resources: [stacks.pulumi.com, workspaces.auto.pulumi.com, updates.auto.pulumi.com]
#       operations: [CREATE, UPDATE]
#   reads: [namespaces, stacks.pulumi.com]
package pulwark.rules.protect.protect_bypass

import data.pulwark.lib

deny contains {
	"msg": what,
	"field": path,
	"fix": sprintf("Leave it out. To go ahead, at the risk of DESTROYING what is replaced: %s", [_command]),
	"at_stake": _kept,
} if {
	count(_bypasses) > 0 # before any fact is read
	count(_kept) > 0
	some [what, path] in _bypasses
}

_bypasses contains ["a replace list forces resources to be replaced", [lib.update.path, "replace"]] if {
	lib.update.spec.replace[0]
}

_bypasses contains [concat(" ", [variable.name, what]), variable.path] if {
	some i
	what := _options[lib.variables[i].name]
	variable := lib.variables[i]
	not _off(variable)
}

_bypasses contains ["an envFrom prefix lets a Secret or a ConfigMap set the Pulumi CLI's flags", [holder.path, "envFrom", i]] if {
	some holder in lib.environments
	some i, source in holder.spec.envFrom
	startswith(lib.text_at(source, ["prefix"]), "PULUMI_OPTION")
}

_off(variable) if {
	variable.value in {"", "0", "f", "F", "false", "False", "FALSE"}
	not _unselected(variable)
}

# A literal beside a reference of another type is not what the run gets.
_unselected(variable) if {
	variable.path[1] == "envRefs"
	input.review.object.spec.envRefs[variable.name].type != "Literal"
}

_options := {
	"PULUMI_OPTION_REPLACE": "forces resources to be replaced",
	"PULUMI_OPTION_TARGET_REPLACE": "forces resources to be replaced",
	"PULUMI_OPTION_IGNORE_PROTECT": "switches Pulumi's protection off",
}

_kept := [stack | some stack in lib.stacks_at_stake; not lib.disposable(stack)]

_command := lib.allow_only(["protect-bypass"], _kept)
