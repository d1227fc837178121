package pulwark.rules.scope.target_namespace_test

import data.pulwark.rules.scope.target_namespace as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

narrow := {"allowed": ["shop-*"], "clusterScoped": false}

wide := {"allowed": [], "clusterScoped": true}

run(parameters, request) := denied(t.under(parameters, t.by_run(request)))

found(resource) := t.fields(denied(t.under(narrow, t.creating(t.program({"r": resource}), []))))

config_map_in(home) := {"type": "kubernetes:core/v1:ConfigMap", "properties": {"metadata": {"namespace": home}}}

test_a_run_keeps_to_its_namespaces if {
	run(narrow, t.deleting(t.elsewhere(t.config_map), [])) == {{
		"msg": "Stack shop/api may not write to namespace bank",
		"fix": "Keep to the Stack's own namespace, or have this one added to the rule's parameter allowed",
		"despite_cleanup": true,
	}}
	run(narrow, t.creating(t.config_map, [])) == set()
	run(narrow, t.creating(t.meta(t.config_map, {"namespace": "shop-eu"}), [])) == set()
	denied(t.under(narrow, t.by_pulumi(t.creating(t.elsewhere(t.config_map), [])))) == set()
}

test_cluster_scoped_objects_need_their_parameter if {
	request := t.sent(t.creating(t.shop, []), {"namespace": "shop"})
	t.messages(run(narrow, request)) == {"Stack shop/api may not write cluster-scoped objects"}
	run(wide, request) == set()
}

test_a_custom_kind_called_namespace_is_namespaced if run(narrow, t.creating(t.kube("bus.test/v1", "Namespace", "a", {}), [])) == set()

test_a_run_may_ask_what_it_may_do if {
	run(narrow, t.creating(t.cluster_wide(t.kube("authorization.k8s.io/v1", "SelfSubjectAccessReview", "", {})), [])) == set()
}

test_no_run_writes_an_exception if {
	exception := t.cluster_wide(t.kube("pulwark.dev/v1alpha1", "Exception", "mine", {}))
	t.messages(run(wide, t.creating(exception, []))) == {"Stack shop/api may not write Pulwark's own settings"}
}

test_a_programs_literal_namespaces_are_judged if {
	found(config_map_in("bank")) == {"program.resources.r.properties.metadata.namespace"}
	found({"type": "kubernetes:helm.sh/v3:Release", "properties": {"namespace": "bank"}}) == {"program.resources.r.properties.namespace"}
	found({"type": "kubernetes:core/v1:NamespacePatch"}) == {"program.resources.r.type"}
	every resource in [
		config_map_in("shop"), config_map_in("${target}"), object.union(config_map_in("bank"), {"get": {"id": "bank/a"}}),
		{"type": "aws:cloudwatch:MetricAlarm", "properties": {"namespace": "AWS/EC2"}},
	] {
		found(resource) == set()
	}
}

test_the_objects_of_a_group_are_judged if {
	objs := [t.config_map, t.elsewhere(t.config_map), t.shop, t.kube("bus.test/v1", "Namespace", "a", {})]
	found({"type": "kubernetes:yaml/v2:ConfigGroup", "properties": {"objs": objs}}) == {
		"program.resources.r.properties.objs.1.metadata.namespace",
		"program.resources.r.properties.objs.2.kind",
	}
}

test_objects_written_as_yaml_are_judged if {
	found(in_yaml("kind: ConfigMap\n---\nkind: ConfigMap\nmetadata: {namespace: bank}")) == {"program.resources.r.properties.yaml"}
	found(in_yaml(["kind: ClusterRole"])) == {"program.resources.r.properties.yaml"}
	found(in_yaml("kind: ConfigMap\nmetadata: {namespace: shop}\n---\n{")) == set()
}

in_yaml(text) := {"type": "kubernetes:yaml/v2:ConfigGroup", "properties": {"yaml": text}}

test_a_kinds_scope_goes_by_its_group if {
	binding := {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding"}
	found({"type": "kubernetes:apiextensions.k8s.io:CustomResource", "properties": binding}) == {"program.resources.r.properties.kind"}
	found({"type": "kubernetes:servicebus.azure.com/v1:Namespace", "properties": {}}) == set()
}

test_a_terminating_stack_may_delete_what_it_created_elsewhere if {
	own := t.made_by(t.elsewhere(t.config_map), "shop/api")
	run(narrow, t.deleting(own, [t.terminating(t.armed)])) == set()
	count(run(narrow, t.deleting(own, [t.armed]))) == 1
	count(run(narrow, t.deleting(t.elsewhere(t.config_map), [t.terminating(t.armed)]))) == 1
	count(run(narrow, t.updating(own, own, [t.terminating(t.armed)]))) == 1
}
