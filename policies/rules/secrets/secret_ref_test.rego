package pulwark.rules.secrets.secret_ref_test

import data.pulwark.rules.secrets.secret_ref as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

problems(ref) := t.messages(denied(t.creating(t.stack({"envRefs": {"A": ref}}), [])))

test_the_operators_own_environment_and_files_are_refused if {
	denied(t.creating(t.stack({"gitAuth": {"accessToken": {"type": "Env", "env": {"name": "TOKEN"}}}}), [])) == {{
		"msg": "a reference of type Env reads the operator's own environment",
		"field": ["spec", "gitAuth", "accessToken"],
		"fix": "Write {type: Secret, secret: {name: NAME, key: KEY}}",
	}}
	problems({"type": "FS", "filesystem": {"path": "/token"}}) == {"a reference of type FS reads the operator's own files"}
}

test_complete_references_pass if {
	problems(t.secret_ref("a")) == set()
	problems(t.literal("")) == set()
}

test_the_type_must_be_spelled_exactly if {
	every ref in [object.union(t.secret_ref("a"), {"type": "secret"}), {}, null] {
		problems(ref) == {"the type of a reference must be Secret or Literal, spelled exactly so"}
	}
}

test_a_reference_needs_its_member_name_and_key if {
	every ref in [{"type": "Secret"}, {"type": "Secret", "secret": {"name": "a"}}, t.secret_ref(""), t.secret_ref(null)] {
		problems(ref) == {"a reference of type Secret needs secret.name and secret.key"}
	}
	problems({"type": "Literal"}) == {"a reference of type Literal needs literal.value"}
}

test_a_workspaces_selectors_need_a_name_and_a_key if {
	workspace := t.workspace({
		"env": [{"name": "A", "valueFrom": t.from_secret("a")}, {"name": "B", "valueFrom": t.from_secret("")}],
		"git": {"auth": {"token": {"name": "git"}}},
	})
	t.fields(denied(t.creating(workspace, []))) == {"spec.env.1.valueFrom.secretKeyRef", "spec.git.auth.token"}
}
