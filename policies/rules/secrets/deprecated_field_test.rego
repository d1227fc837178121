package pulwark.rules.secrets.deprecated_field_test

import data.pulwark.rules.secrets.deprecated_field as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

test_the_replacement_is_spelled_out if {
	denied(t.creating(t.stack({"accessTokenSecret": "pulumi"}), [])) == {{
		"msg": "spec.accessTokenSecret is deprecated",
		"field": ["spec", "accessTokenSecret"],
		"fix": "Write spec.envRefs.PULUMI_ACCESS_TOKEN: {type: Secret, secret: {name: pulumi, key: accessToken}}",
	}}
}

test_each_field_is_found_unless_it_is_empty if {
	t.fields(denied(t.creating(t.stack({"envs": ["a"], "envSecrets": ["b"], "gitAuthSecret": "c"}), []))) == {
		"spec.envs", "spec.envSecrets", "spec.gitAuthSecret",
	}
	denied(t.creating(t.stack({"envs": [], "gitAuthSecret": "", "envRefs": {"A": t.secret_ref("a")}}), [])) == set()
}

test_a_token_in_place_of_a_name_is_not_repeated if {
	findings := denied(t.creating(t.stack({"accessTokenSecret": t.token, "gitAuthSecret": t.token}), []))
	count(findings) == 2
	not contains(json.marshal(findings), t.token)
}
