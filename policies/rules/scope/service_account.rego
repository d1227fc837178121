# METADATA
# title: Runs use the service accounts meant for them
# description: |
#   Refuses a service account outside `allowed`, wherever it is named: in the pod template, the
#   workspace template or the Stack. With none named, a run uses `default`.
# custom:
#   match: [{resources: [stacks.pulumi.com, workspaces.auto.pulumi.com], operations: [CREATE, UPDATE]}]
#   mode: {baseline: "off", restricted: enforce}
#   parameters:
#     allowed: {type: array, items: {type: string}, description: "Globs of names. Absent: any but default."}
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

_accounts := [{"path": ["spec", "serviceAccountName"], "name": "default"}] if {
	count(lib.service_accounts) == 0
} else := [account | some i, account in lib.service_accounts; not _overridden_default(i, account)]

# The API server fills in this default on a Workspace, even when the pod template names another account.
_overridden_default(i, account) if {
	i > 0
	account == {"path": [["spec"], "serviceAccountName"], "name": "default"}
	lib.operator_kind == "Workspace"
}

_overridden_default(i, account) if {
	i > 0
	account == {"path": [["spec", "workspaceTemplate", "spec"], "serviceAccountName"], "name": "default"}
}

_allowed(name) if lib.matches_any(input.parameters.allowed, name)

_allowed(name) if {
	not input.parameters.allowed
	name != "default"
}

_fix := sprintf("Use one of: %s", [concat(", ", input.parameters.allowed)]) if {
	input.parameters.allowed
} else := "Set spec.serviceAccountName to an account made for this Stack"
