package pulwark.tests.supplied_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

supplied(obj, stack) := written if {
	[written] := lib.supplied_by_owner with input as t.creating(t.owned_by(obj, [stack]), [stack])
}

workspace_of(spec) := supplied(t.workspace({"serviceAccountName": "default"}), t.stack(spec)).spec

served(url, stack, facts) if {
	lib.serves_owner_source(url) with input as t.creating(t.owned_by(t.workspace({}), [stack]), array.concat([stack], facts))
}

from_program := t.stack({"programRef": {"name": "api"}})

test_nothing_is_supplied_without_a_live_owner if {
	not lib.supplied_by_owner with input as t.creating(t.owned_by(t.workspace({}), [t.plain]), [])
	not lib.supplied_by_owner with input as t.creating(t.update({}), [t.plain])
}

test_the_account_is_the_one_in_effect if {
	workspace_of({}).serviceAccountName == "default"
	workspace_of({"serviceAccountName": "a"}).serviceAccountName == "a"
	workspace_of({"workspaceTemplate": {"spec": {"serviceAccountName": "b"}}}).serviceAccountName == "b"
	not supplied(t.workspace({}), t.plain).spec.serviceAccountName
}

test_variables_merge_by_name if {
	workspace_of({
		"backend": "s3://old", "accessTokenSecret": "pulumi", "envRefs": {"A": t.literal("a"), "B": t.secret_ref("b")},
		"workspaceTemplate": {"spec": {"env": [{"name": "PULUMI_BACKEND_URL", "value": "s3://new"}, {"name": "C"}]}},
	}).env == [
		{"name": "PULUMI_BACKEND_URL", "value": "s3://new"},
		{"name": "PULUMI_ACCESS_TOKEN", "valueFrom": {"secretKeyRef": {"name": "pulumi", "key": "accessToken"}}},
		{"name": "A", "value": "a"}, {"name": "B", "valueFrom": t.from_secret("b")}, {"name": "C"},
	]
}

test_variables_in_bulk_come_after_the_templates if {
	workspace_of({"envs": ["b"], "envSecrets": ["c"], "workspaceTemplate": {"spec": {"envFrom": [{"prefix": "a"}]}}}).envFrom == [
		{"prefix": "a"}, {"configMapRef": {"name": "b"}}, {"secretRef": {"name": "c"}},
	]
}

test_config_and_its_volumes_are_supplied if {
	spec := workspace_of({"config": {"a": 1}, "secrets": {"b": "2"}, "secretsRef": {"c": t.literal("3"), "d": t.secret_ref("db")}})
	spec.stacks == [{"name": "acme/api/prod", "config": [
		{"key": "a", "value": 1}, {"key": "b", "value": "2", "secret": true}, {"key": "c", "value": "3", "secret": true},
	]}]
	spec.podTemplate.spec.volumes == [{"name": "secret-db", "secret": {"secretName": "db"}}]
}

test_typed_git_references_displace_the_deprecated_secret if {
	auth := workspace_of({
		"projectRepo": "https://git.test/api", "gitAuthSecret": "git",
		"gitAuth": {"accessToken": t.secret_ref("token"), "githubApp": {"appID": t.secret_ref("app")}},
	}).git.auth
	auth.token == {"name": "token", "key": "value"}
	auth.githubApp == {"appID": {"name": "app", "key": "value"}}
	auth.password == {"name": "git", "key": "password", "optional": true}
	not workspace_of({}).git
}

test_an_update_is_supplied_with_its_template_but_not_with_its_own_labels if {
	stack := t.stack({"preview": true, "updateTemplate": {"metadata": {"labels": {"team": "a"}}, "spec": {"replace": ["urn:a"]}}})
	written := supplied(t.labelled(t.update({"type": "destroy"}), "maybe"), stack)
	written.spec == {"workspaceName": "api", "stackName": "acme/api/prod", "type": "preview", "target": [], "replace": ["urn:a"]}
	written.metadata.labels == {"pulumi.com/component": "stack", "pulumi.com/stack-name": "api", "team": "a"}
	supplied(t.update({}), t.plain).spec.type == "up"
}

test_the_sources_status_says_where_it_is_served if {
	program := object.union(t.program({}), {"status": {"artifact": {"url": "http://operator.system:80/programs/shop/api/1"}}})
	served("http://operator.system:80/programs/shop/api/2", from_program, [program])
	not served("http://operator.system:80/programs/shop/web/1", from_program, [program])
	not served("http://mine.other.svc/programs/shop/api/1", from_program, [program])
}

test_without_a_status_the_server_must_be_the_clusters_and_not_the_tenants if {
	every host in ["127.0.0.1:9090", "operator.system.svc.cluster.local.", "operator.pulumi-system:80"] {
		served(sprintf("http://%s/programs/shop/api/1", [host]), from_program, [])
	}
	every host in ["evil.test", "evil.xn--p1ai", "mine", "mine.shop.svc"] {
		not served(sprintf("http://%s/programs/shop/api/1", [host]), from_program, [])
	}
}

test_flux_serves_the_owners_source_only if {
	stack := t.stack({"fluxSource": {"sourceRef": {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "name": "api"}}})
	served("http://source-controller.flux-system.svc/gitrepository/shop/api/abc.tar.gz", stack, [])
	not served("http://source-controller.flux-system.svc/gitrepository/bank/api/abc.tar.gz", stack, [])
}
