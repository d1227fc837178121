package pulwark.rules.secrets.plaintext_secret_test

import data.pulwark.rules.secrets.plaintext_secret as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

fixes(obj) := {finding.fix | some finding in denied(t.creating(obj, []))}

test_a_credential_is_refused_by_its_field_and_never_quoted if {
	denied(t.creating(t.stack({"secrets": {"password": "hunter2"}}), [])) == {{
		"msg": "a secret config value is in plain text",
		"field": ["spec", "secrets", "password"],
		"fix": "Put it in a Secret and refer to that in the Stack's spec.secretsRef, spec.envRefs or spec.gitAuth",
	}}
	denied(t.creating(t.stack({"secretsRef": {"password": t.secret_ref("db")}}), [])) == set()
}

test_a_token_is_reported_once if {
	stack := t.stack({"envRefs": {"PULUMI_ACCESS_TOKEN": t.literal(t.token)}, "config": {"key": t.token}})
	t.fields(denied(t.creating(stack, []))) == {"spec.envRefs.PULUMI_ACCESS_TOKEN", "spec.config.key"}
}

test_the_fix_fits_the_place if {
	fixes(t.program({"r": {"properties": {"token": t.token}}})) == {
		"Put it in a Secret, give that to the Stack in spec.secretsRef, and write ${KEY} here",
	}
	fixes(t.stack({"envRefs": {"EXTRA": t.literal(t.token)}})) == {
		"Put it in a Secret and refer to that, as {type: Secret, secret: {name: NAME, key: KEY}}",
	}
	fixes(t.workspace({"env": [{"name": "DB_PASSWORD", "value": "hunter2"}]})) == {
		"Put it in a Secret and refer to that with valueFrom.secretKeyRef",
	}
}

warned(config) := fields if {
	fields := t.fields(rule.warn) with input as t.creating(t.stack({"config": config}), [])
}

test_config_with_a_credentials_name_gets_a_warning if {
	warned({"app:dbPassword": "hunter2", "aws:secretKey": "hunter2"}) == {"spec.config.app:dbPassword", "spec.config.aws:secretKey"}
	warned({"app:passwordPolicy": "strict", "app:usePassword": "true", "app:secret": "db", "app:token": "/run/token"}) == set()
	warned({"app:token": t.token}) == set() # it is refused
}
