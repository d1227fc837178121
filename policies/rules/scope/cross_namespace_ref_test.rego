package pulwark.rules.scope.cross_namespace_ref_test

import data.pulwark.rules.scope.cross_namespace_ref as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

found(spec) := t.fields(denied(t.creating(t.stack(spec), [])))

secret_in(home) := {"envRefs": {"TOKEN": object.union(t.secret_ref("token"), {"secret": {"namespace": home}})}}

test_a_secret_in_another_namespace_is_refused if {
	findings := denied(t.creating(t.stack(secret_in("bank")), []))
	t.messages(findings) == {"a Secret is in namespace bank, not in shop"}
	t.fields(findings) == {"spec.envRefs.TOKEN.secret.namespace"}
	found(secret_in("shop")) == set()
	found(secret_in("")) == set()
}

test_a_template_stays_in_its_namespace if {
	found({"workspaceTemplate": t.elsewhere({}), "updateTemplate": t.elsewhere({})}) == {
		"spec.workspaceTemplate.metadata.namespace",
		"spec.updateTemplate.metadata.namespace",
	}
	found({"workspaceTemplate": {"metadata": {"namespace": "shop", "name": "api"}}}) == set()
}

test_a_template_keeps_to_its_workspace if {
	found({"workspaceTemplate": {"metadata": {"name": "web"}}, "updateTemplate": {"spec": {"workspaceName": "web"}}}) == {
		"spec.workspaceTemplate.metadata.name",
		"spec.updateTemplate.spec.workspaceName",
	}
	found({"updateTemplate": {"spec": {"workspaceName": "api"}}}) == set()
}

test_a_template_keeps_to_its_stack if {
	found({"updateTemplate": {"spec": {"stackName": "acme/api/dev"}}}) == {"spec.updateTemplate.spec.stackName"}
	found({"workspaceTemplate": {"spec": {"stacks": [{"name": "prod"}, {"name": "dev"}]}}}) == {"spec.workspaceTemplate.spec.stacks.1.name"}
}

test_a_longer_name_must_add_nothing_new if {
	spec := {"stack": "acme/prod", "updateTemplate": {"spec": {"stackName": "acme/api/prod"}}}
	count(found(spec)) == 1
	found(object.union(spec, {"programRef": {"name": "api"}})) == set()
}

test_a_volume_is_not_cloned_from_another_namespace if {
	volume := {"ephemeral": {"volumeClaimTemplate": {"spec": {"dataSourceRef": {"namespace": "bank"}}}}}
	t.messages(denied(t.creating(t.with_pod({"volumes": [volume]}), []))) == {"a volume's source is in namespace bank, not in shop"}
}

test_another_namespaces_program_is_not_fetched_by_its_url if {
	{url |
		some url in ["http://op/programs/bank/core/3", "http://op/programs/shop/api/3", "https://files.test/programs/web/v1.tar.gz"]
		count(denied(t.creating(t.workspace({"flux": {"url": url}}), []))) == 1
	} == {"http://op/programs/bank/core/3"}
}
