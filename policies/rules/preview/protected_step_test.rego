package pulwark.rules.preview.protected_step_test

import data.pulwark.lib.preview_test as t
import data.pulwark.rules.preview.protected_step as rule

denied(steps) := subjects if {
	subjects := {finding.subject | some finding in rule.deny} with input as t.given(steps)
}

warned(steps) := subjects if {
	subjects := {finding.subject | some finding in rule.warn} with input as t.given(steps)
}

orders := t.claim("same", "orders", t.protected)

test_unprotecting_and_replacing_at_once_is_denied if {
	step := t.claim("replace", "orders", {"old": {"protect": true}, "replaceReasons": ["spec.volumeName"]})
	rule.deny == {{
		"subject": step.urn,
		"msg": "the protected PersistentVolumeClaim shop/orders would be replaced: a change to spec.volumeName forces it",
		"fix": concat("", [
			"To lose nothing, undo that change, or list the property in the option ignoreChanges. ",
			"To DESTROY it, check again with --allow '", step.urn, "'",
		]),
	}} with input as t.given([step])
	warned([step]) == set()
}

test_what_was_not_protected_may_go if {
	denied([t.queue("delete", "jobs", {}), t.queue("replace", "mail", {"new": {"protect": true}})]) == set()
}

test_a_retained_resource_may_leave_the_stack if {
	denied([t.queue("delete", "jobs", {"old": {"protect": true}, "destroys": false})]) == set()
}

test_the_label_protects_objects_and_tagged_cloud_resources if {
	settings := t.kube("delete", "", "ConfigMap", "settings", t.labelled("true"))
	jobs := t.queue("delete", "jobs", {"old": {"inputs": {"tags": {"pulwark.dev/protect": "true"}}}})
	denied([settings, jobs]) == {settings.urn, jobs.urn}
}

test_a_protected_namespace_covers_its_stacks_and_what_holds_data if {
	claim := t.claim("delete", "orders", t.labelled("false"))
	stack := t.kube("delete", "pulumi.com", "Stack", "api", {})
	settings := t.kube("replace", "", "ConfigMap", "settings", {})
	denied([t.namespace("same", t.labelled("true")), claim, stack, settings]) == {claim.urn, stack.urn}
}

test_a_namespace_may_not_take_a_protected_object_with_it if {
	namespace := t.namespace("delete", {})
	[finding] := sort(rule.deny) with input as t.given([namespace, orders])
	finding.subject == namespace.urn
	startswith(finding.msg, "Namespace shop would be deleted and take the protected PersistentVolumeClaim shop/orders")

	denied([namespace, t.claim("same", "orders", {})]) == set()
	denied([namespace, object.union(orders, {"old": {"object": {"namespace": "other"}}})]) == set()
	rule.deny == set() with input as t.given_and([namespace, orders], {"excepted": {orders.urn}})
}

test_a_namespace_of_the_same_name_in_another_cluster_takes_nothing if {
	west := {"old": {"provider": t.provider("west")}}
	steps := [t.namespace("delete", {}), object.union(orders, west)]
	count(denied(steps)) == 1

	twin := object.union(t.namespace("same", west), {"urn": t.urn("kubernetes:core/v1:Namespace", "west")})
	denied(array.concat(steps, [twin])) == set()
}

test_a_crd_may_not_take_a_protected_instance_with_it if {
	defines := {"old": {"inputs": {"spec": {"group": "acme.io", "names": {"kind": "Ledger"}}}}}
	crd := t.kube("delete", "apiextensions.k8s.io", "CustomResourceDefinition", "ledgers", defines)
	denied([crd, t.kube("same", "acme.io", "Ledger", "main", t.protected)]) == {crd.urn}
	denied([crd, t.kube("same", "other.io", "Ledger", "main", t.protected)]) == set()
}

test_many_with_one_cause_make_one_finding_that_an_exception_cannot_hide if {
	steps := [t.queue("delete", name, t.protected) | some name in ["a", "b", "c", "d", "e"]]
	denied(steps) == {steps[0].urn}

	findings := rule.deny with input as t.given_and(steps, {"excepted": {steps[0].urn}})
	{finding.subject: substring(finding.msg, 0, 13) | some finding in findings} == {
		steps[0].urn: "the protected",
		steps[1].urn: "4 protected r",
	}
}

test_a_disposable_stack_is_still_protected if {
	jobs := t.queue("delete", "jobs", t.protected)
	count(rule.deny) == 1 with input as t.given_and([jobs], {"settings": {"disposable": true}})
}

test_unprotecting_alone_warns if {
	warned([orders]) == {orders.urn}
	denied([orders]) == set()
	warned([object.union(orders, {"new": {"protect": true}})]) == set()
}

test_lifting_the_label_warns_unless_the_new_labels_cannot_be_seen if {
	labels := {"pulwark.dev/protect": "true"}
	{after |
		some after in [{}, labels, "[unknown]", {"pulwark.dev/protect": "[secret]"}]
		warned([t.claim("update", "orders", {
			"old": {"inputs": {"metadata": {"labels": labels}}},
			"new": {"inputs": {"metadata": {"labels": after}}},
		})]) != set()
	} == {{}}
}

test_a_tag_counts_in_each_providers_form if {
	every inputs in [
		{"tags": [{"key": "team", "value": "a"}, {"key": "pulwark.dev/protect", "value": "true"}]},
		{"tags": {"team": "a"}, "tagsAll": {"pulwark.dev/protect": "true"}},
	] {
		count(denied([t.queue("delete", "jobs", {"old": {"inputs": inputs}})])) == 1
	}
	denied([t.queue("delete", "jobs", {"old": {"inputs": {"tags": [{"key": "backup", "value": "true"}]}}})]) == set()
}

test_lifting_the_tag_warns_unless_the_new_tags_cannot_be_seen if {
	tags := {"pulwark.dev/protect": "true"}
	{after |
		some after in [{}, tags, "[unknown]", {"pulwark.dev/protect": "[secret]"}]
		warned([t.queue("update", "jobs", {"old": {"inputs": {"tags": tags}}, "new": {"inputs": {"tags": after}}})]) != set()
	} == {{}}
}

test_a_namespace_may_not_take_a_protected_release_with_it if {
	release := t.step("same", "kubernetes:helm.sh/v3:Release", "db", {"old": {"protect": true, "inputs": {"namespace": "shop"}}})
	count(denied([t.namespace("delete", {}), release])) == 1
	denied([t.namespace("delete", {}), object.union(release, {"old": {"inputs": {"namespace": "other"}}})]) == set()
}
