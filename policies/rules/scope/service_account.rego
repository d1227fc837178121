# METADATA
# title: Runs use the service accounts meant for them
# description: |
#   Refuses a service account outside `allowed`, wherever it is named: in the pod template, the
#   workspace template or the Stack. With none named, a run uses `default`.
# custom:
#   match: [{resources: [stacks.pulumi.com, workspaces.auto.pulumi.com], operations: [CREATE, UPDATE]}]
#   mode: {baseline: "off", restricted: enforce}
#   parameters:
#     allowed: {type: array, items: {type: string, format: glob}, description: "Globs of names. Absent: any but default."}
package pulwark.rules.scope.service_account

import data.pulwark.lib

deny contains {
	"msg": sprintf("runs may not use the service account %s", [account.name]),
	"field": account.path,
	"fix": _fix,
} if {
	some account in _accounts
	not _allowed(account.name)
}

_accounts contains account if {
	some account in lib.service_accounts
	not _overridden_default(account)
}

_accounts contains {"path": ["spec", "serviceAccountName"], "name": "default"} if {
	not lib.service_account
	not _unknown
}

# The API server fills in this default on a Workspace, even when the pod template names another account.
_overridden_default(account) if {
	account == {"path": [["spec"], "serviceAccountName"], "name": "default"}
	lib.operator_kind == "Workspace"
	account != lib.service_account
}

# In a preview, text stands for a part that is secret or not known yet.
_unknown if is_string(input.review.object.spec.workspaceTemplate)

_unknown if is_string(lib.workspace.spec)

_unknown if is_string(lib.workspace.spec.podTemplate)

_unknown if is_string(lib.pod.spec)

_allowed(name) if lib.matches_any(input.parameters.allowed, name)

_allowed(name) if {
	not input.parameters.allowed
	name != "default"
}

_fix := lib.use_one_of(input.parameters.allowed) if {
	input.parameters.allowed
} else := "Set spec.serviceAccountName to an account made for this Stack"
