package pulwark.tests.routes_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

names(routes) := {route.name | some route in routes}

test_a_stacks_own_fields_name_secrets if {
	stack := t.stack({
		"accessTokenSecret": "a", "gitAuthSecret": "b", "envSecrets": ["c"], "envs": ["a-config-map"],
		"envRefs": {"D": t.secret_ref("d")}, "secretsRef": {"e": t.secret_ref("e")},
		"gitAuth": {"sshAuth": {"password": t.secret_ref("f")}},
	})
	names(lib.secrets) == {"a", "b", "c", "d", "e", "f"} with input as t.creating(stack, [])
}

test_a_secret_is_in_the_subjects_namespace_unless_it_says_otherwise if {
	stack := t.stack({"envRefs": {"A": t.secret_ref("a"), "B": object.union(t.secret_ref("b"), {"secret": {"namespace": "bank"}})}})
	{secret.name: secret.namespace | some secret in lib.secrets} == {"a": "shop", "b": "bank"} with input as t.creating(stack, [])
}

test_a_workspace_names_the_same_secrets_as_a_template if {
	spec := {
		"env": [{"name": "A", "valueFrom": t.from_secret("a")}],
		"git": {"auth": {"githubApp": {"privateKey": {"name": "b", "key": "pem"}}}},
		"podTemplate": {"spec": {
			"initContainers": [{"envFrom": [{"secretRef": {"name": "c"}}, {"configMapRef": {"name": "a-config-map"}}]}],
			"imagePullSecrets": [{"name": "d"}],
			"volumes": [
				{"secret": {"secretName": "e"}},
				{"csi": {"nodePublishSecretRef": {"name": "f"}}},
				{"projected": {"sources": [{"secret": {"name": "g"}}]}},
			],
		}},
	}
	every obj in [t.workspace(spec), t.with_workspace(spec)] {
		names(lib.secrets) == {"a", "b", "c", "d", "e", "f", "g"} with input as t.creating(obj, [])
	}
}

test_a_variable_from_a_reference_has_no_value if {
	stack := t.stack({
		"envRefs": {"A": t.literal("a"), "B": t.secret_ref("b")},
		"workspaceTemplate": {"spec": {"env": [{"name": "C", "valueFrom": t.from_secret("c")}, {"name": "D"}]}},
	})
	values := {variable.name: variable.value | some variable in lib.variables} with input as t.creating(stack, [])
	values == {"A": "a", "B": null, "C": null, "D": ""}
}

test_the_pod_templates_account_outweighs_the_others if {
	stack := t.stack({"serviceAccountName": "c", "workspaceTemplate": {"spec": {
		"serviceAccountName": "b",
		"podTemplate": {"spec": {"serviceAccountName": "a"}},
	}}})
	[account.name | some account in lib.service_accounts] == ["a", "b", "c"] with input as t.creating(stack, [])
	lib.service_account.name == "a" with input as t.creating(stack, [])
}

test_volumes_and_containers_name_images_and_repositories if {
	request := t.creating(
		t.workspace({"image": "a", "git": {"url": "d"}, "flux": {"url": "e"}, "podTemplate": {"spec": {
			"containers": [{"image": "b"}, {"name": "pulumi"}],
			"volumes": [{"image": {"reference": "c"}}, {"gitRepo": {"repository": "f"}}],
		}}}),
		[],
	)
	names(lib.images) == {"a", "b", "c"} with input as request
	{repo.url | some repo in lib.repositories} == {"d", "e", "f"} with input as request
}

test_a_programs_packages_are_repositories_only_where_they_name_one if {
	program := object.union(t.program({}), {"program": {"packages": {"a": "github.com/acme/parts@v1", "b": "aws@6.0.0", "c": "./local"}}})
	{repo.url | some repo in lib.repositories} == {"github.com/acme/parts"} with input as t.creating(program, [])
}
