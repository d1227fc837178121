package pulwark.rules.scope.service_account_test

import data.pulwark.rules.scope.service_account as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

found(obj) := t.fields(denied(t.creating(obj, [])))

test_with_no_account_a_run_would_use_default if {
	denied(t.creating(t.plain, [])) == {{
		"msg": "runs may not use the service account default",
		"field": ["spec", "serviceAccountName"],
		"fix": "Set spec.serviceAccountName to an account made for this Stack",
	}}
	found(t.stack({"serviceAccountName": "deployer"})) == set()
	found(t.with_workspace({"serviceAccountName": "deployer"})) == set()
	found(t.with_pod({"serviceAccountName": "deployer"})) == set()
}

test_the_old_alias_does_not_displace_default if {
	found(t.with_pod({"serviceAccount": "deployer"})) == {"spec.serviceAccountName"}
	found(t.workspace({"serviceAccountName": "default", "podTemplate": {"spec": {"serviceAccount": "deployer"}}})) == {
		"spec.serviceAccountName",
	}
}

test_every_named_account_must_be_allowed if {
	stack := object.union(t.with_pod({"serviceAccountName": "deploy-api"}), {"spec": {"serviceAccountName": "admin"}})
	findings := denied(t.under({"allowed": ["deploy-*"]}, t.creating(stack, [])))
	t.fields(findings) == {"spec.serviceAccountName"}
	{finding.fix | some finding in findings} == {"Use one of: deploy-*"}
	denied(t.under({"allowed": ["default"]}, t.creating(t.plain, []))) == set()
}

test_the_default_that_the_api_server_fills_in_does_not_count if {
	spec := {"serviceAccountName": "default", "podTemplate": {"spec": {"serviceAccountName": "deployer"}}}
	found(t.workspace(spec)) == set()
	found(t.with_workspace(spec)) == {"spec.workspaceTemplate.spec.serviceAccountName"}
}

test_a_template_that_a_preview_does_not_know_is_not_taken_for_default if {
	every stack in [
		t.stack({"workspaceTemplate": "[unknown]"}), t.with_workspace("[unknown]"),
		t.with_workspace({"podTemplate": "[secret]"}), t.with_pod("[unknown]"),
	] {
		found(stack) == set()
	}
}
