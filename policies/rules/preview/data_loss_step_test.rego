package pulwark.rules.preview.data_loss_step_test

import data.pulwark.lib.preview_test as t
import data.pulwark.rules.preview.data_loss_step as rule

messages(steps) := found if {
	found := {finding.msg | some finding in rule.deny} with input as t.given(steps)
}

loses(step) if messages([step]) != set()

inputs(values) := {"old": {"inputs": values}}

logs := t.bucket("delete", "logs", {})

test_deleting_a_bucket_is_denied if {
	rule.deny == {{
		"subject": logs.urn,
		"msg": "aws:s3/bucket:Bucket logs would be deleted, losing what the bucket holds: the program no longer declares it",
		"fix": concat("", [
			"To lose nothing, declare it again, or deploy it with the option retainOnDelete before you remove it. ",
			"To DESTROY it, check again with --allow '", logs.urn, "'",
		]),
	}} with input as t.given([logs])
}

test_types_match_exactly if {
	not loses(t.step("delete", "aws:s3/bucketPolicy:BucketPolicy", "logs", {}))
	not loses(t.kube("replace", "", "Secret", "token", {}))
	not loses(t.step("delete", "kubernetes:core/v1:NamespacePatch", "shop", {}))
}

test_what_is_updated_or_retained_loses_nothing if {
	not loses(t.bucket("update", "logs", {}))
	not loses(t.bucket("delete", "logs", {"destroys": false}))
}

test_an_azure_type_counts_in_any_api_version if {
	loses(t.step("delete", "azure-native:storage/v20230101:StorageAccount", "files", {}))
	loses(t.step("delete", "azure-native:sql/v20221101preview:Database", "orders", {}))
	not loses(t.step("delete", "azure-native:storage/v20230101:Queue", "jobs", {}))
}

test_the_type_before_an_alias_is_the_one_that_is_lost if {
	loses(t.queue("replace", "logs", {"old": {"type": "aws:s3/bucket:Bucket"}}))
}

test_an_aurora_instance_holds_no_data if {
	loses(t.step("delete", "aws-native:rds:DbInstance", "main", {}))
	not loses(t.step("delete", "aws-native:rds:DbInstance", "main", inputs({"dbClusterIdentifier": "main"})))
}

test_a_parameter_adds_types if {
	jobs := t.queue("delete", "jobs", {})
	count(rule.deny) == 1 with input as t.given_and([jobs], {"parameters": {"types": [jobs.type]}})
	count(rule.deny) == 1 with input as t.given_and([jobs], {"parameters": {"types": ["aws:sqs:Queue"]}})
	rule.deny == set() with input as t.given_and([jobs], {"parameters": {"types": ["aws:sqs:QueuePolicy"]}})
}

test_only_an_armed_stack_holds_data if {
	loses(stack({"destroyOnFinalize": true}))
	not loses(stack({"destroyOnFinalize": true, "preview": true}))
	not loses(stack({}))
	loses(stack({"destroyOnFinalize": "[secret]"}))
	loses(stack("[secret]"))
}

stack(spec) := t.kube("delete", "pulumi.com", "Stack", "api", inputs({"spec": spec}))

stateful_set(op, old, new) := t.kube(op, "apps", "StatefulSet", "db", {
	"old": {"inputs": object.union({"spec": {"volumeClaimTemplates": [{}]}}, old)},
	"new": {"inputs": {"metadata": new}},
})

test_a_stateful_set_holds_data_where_its_claims_go_or_are_left_behind if {
	deleting := {"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}}
	loses(stateful_set("delete", deleting, {}))
	loses(stateful_set("replace", {"metadata": {"annotations": {"pulumi.com/autonamed": "true"}}}, {}))
	loses(stateful_set("replace", {}, {"name": "db2"}))

	orphaning := {"metadata": {"annotations": {"pulumi.com/deletionPropagationPolicy": "orphan"}}}
	not loses(stateful_set("delete", object.union(deleting, orphaning), {}))
	not loses(stateful_set("replace", {}, {"name": "db", "namespace": "[unknown]"}))
	not loses(t.kube("delete", "apps", "StatefulSet", "db", inputs(deleting)))
}

test_a_stateful_set_under_a_name_that_is_not_known_loses_its_claims if {
	loses(stateful_set("replace", {}, {"name": "[unknown]"}))
	unknown := stateful_set("replace", {}, {"name": "[unknown]"})
	loses(object.union(unknown, {"replaceReasons": ["metadata.name"]}))
	not loses(object.union(unknown, {"replaceReasons": ["spec.selector"]}))
}

with_claims(name, template) := {"inputs": {
	"metadata": {"name": name},
	"spec": {"volumeClaimTemplates": [{"metadata": {"name": template}}]},
}}

test_a_stateful_set_that_a_chart_renames_loses_its_claims if {
	old := t.kube("delete", "apps", "StatefulSet", "db", {"old": with_claims("db", "data")})
	new := t.step("create", old.type, "pg", {"new": with_claims("pg", "data")})
	count(messages([old, new])) == 1
	messages([old, object.union(new, {"new": with_claims("db", "data")})]) == set()
	messages([old, object.union(new, {"new": with_claims("pg", "queue")})]) == set()
	messages([old, object.union(new, {"parent": t.component("same", "other").urn})]) == set()
}

test_a_disposable_namespace_frees_nothing_in_another_cluster if {
	claim := t.claim("delete", "cache", {"old": {"provider": t.provider("own")}})
	steps := [t.namespace("same", t.labelled("false")), claim]
	count(messages(steps)) == 1
	count(messages(array.concat(steps, [t.step("same", "pulumi:providers:aws", "own", inputs({"context": "green"}))]))) == 1
	messages(array.concat(steps, [t.step("same", "pulumi:providers:aws", "own", inputs({"namespace": "shop"}))])) == set()
}

test_what_is_disposable_may_go if {
	not loses(t.claim("delete", "cache", t.labelled("false")))
	release := t.step("delete", "kubernetes:helm.sh/v3:Release", "web", inputs({"namespace": "shop"}))
	contents := [t.claim("delete", "cache", {}), release]
	messages(array.concat([t.namespace("same", t.labelled("false"))], contents)) == set()
	count(messages(array.concat([t.namespace("same", {})], contents))) == 2
	rule.deny == set() with input as t.given_and([logs], {"settings": {"disposable": true}})
}

test_a_label_that_this_update_adds_comes_too_late if {
	loses(t.claim("replace", "cache", {"new": {"inputs": {"metadata": {"labels": {"pulwark.dev/protect": "false"}}}}}))
}

test_a_namespace_says_what_it_takes if {
	messages([t.namespace("delete", {}), t.claim("same", "orders", {})]) == {concat("", [
		"Namespace shop would be deleted, with everything in it, such as PersistentVolumeClaim shop/orders: ",
		"the program no longer declares it",
	])}
}

test_many_with_one_cause_make_one_finding_that_an_exception_cannot_hide if {
	steps := [t.bucket("delete", name, {}) | some name in ["a", "b", "c", "d", "e", "f", "g"]]
	count(messages(array.slice(steps, 0, 3))) == 3
	[message] := sort(messages(steps))
	startswith(message, "7 resources that hold data would be deleted (aws:s3/bucket:Bucket a, ")
	contains(message, "e and 2 more)")

	findings := rule.deny with input as t.given_and(steps, {"excepted": {steps[0].urn}})
	{finding.subject | some finding in findings} == {steps[0].urn, steps[1].urn}
}

test_allowing_a_component_does_not_give_up_its_data if {
	app := t.component("delete", "api")
	steps := [app, t.bucket("delete", "logs", {"parent": app.urn})]
	findings := rule.deny with input as t.given_and(steps, {"excepted": {app.urn}})
	{finding.subject | some finding in findings} == {logs.urn}
}
