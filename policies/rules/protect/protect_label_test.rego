package pulwark.rules.protect.protect_label_test

import data.pulwark.rules.protect.protect_label as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

test_only_true_and_false_are_values if {
	denied(t.creating(t.labelled(t.config_map, "True"), [])) == {{
		"msg": `the label pulwark.dev/protect is "True", which protects nothing`,
		"field": ["metadata", "labels", "pulwark.dev/protect"],
		"fix": `Write "true" or "false"`,
	}}
	count(denied(t.creating(t.labelled(t.config_map, ""), []))) == 1
	denied(t.creating(t.protected(t.config_map), [])) == set()
	denied(t.creating(t.disposable(t.config_map), [])) == set()
}

test_a_bad_value_in_a_template_is_refused_at_the_stack if {
	t.fields(denied(t.creating(t.stack({"updateTemplate": t.labelled({}, "yes")}), []))) == {
		"spec.updateTemplate.metadata.labels.pulwark.dev/protect",
	}
	denied(t.creating(t.stack({"workspaceTemplate": t.disposable({})}), [])) == set()
}

test_the_label_is_neither_removed_nor_changed if {
	every obj in [t.config_map, t.disposable(t.config_map)] {
		findings := denied(t.updating(t.protected(t.config_map), obj, []))
		t.messages(findings) == {"this would lift the protection of ConfigMap shop/settings"}
		t.commands(findings) == {"pulwark allow ConfigMap/settings -n shop --reason intended --rule protect-label"}
	}
	denied(t.updating(t.protected(t.config_map), t.protected(t.config_map), [])) == set()
	denied(t.updating(t.disposable(t.config_map), t.config_map, [])) == set()
}

test_endpoints_follow_their_service if {
	endpoints := t.kube("v1", "Endpoints", "web", {})
	denied(t.updating(t.protected(endpoints), endpoints, [])) == set()
}

test_only_a_controller_hands_a_protected_namespaces_claim_to_a_pod if {
	scratch := t.owned_by(t.claim("orders"), [t.kube("v1", "Pod", "web", {})])
	request := t.updating(t.claim("orders"), scratch, [t.protected(t.shop)])
	t.fields(denied(request)) == {"metadata.ownerReferences"}
	denied(t.sent(request, {"userInfo": {"username": "system:serviceaccount:kube-system:statefulset-controller"}})) == set()
	denied(t.updating(t.claim("orders"), scratch, [t.shop])) == set()
	denied(t.creating(scratch, [t.protected(t.shop)])) == set()
}

test_a_protected_volume_that_goes_with_its_claim_gets_a_warning if {
	count(rule.warn) == 1 with input as t.creating(t.protected(t.volume("Delete")), [t.volumes_claim])
	count(rule.warn) == 0 with input as t.creating(t.protected(t.volume("Delete")), [t.protected(t.volumes_claim)])
	count(rule.warn) == 0 with input as t.creating(t.protected(t.volume("Retain")), [t.volumes_claim])
	count(rule.warn) == 0 with input as t.creating(t.volume("Delete"), [t.volumes_claim])
}
