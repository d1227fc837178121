package pulwark.tests.credentials_test

import data.pulwark.lib
import data.pulwark.tests.given_test as t

found(obj) := places if {
	places := {t.dotted(credential.path): credential.what | some credential in lib.credentials} with input as t.creating(obj, [])
}

variable(name, value) := found(t.workspace({"env": [{"name": name, "value": value}]}))

in_config(text) := object.get(found(t.stack({"config": {"a": {"b": [text]}}})), "spec.config.a.b.0", "none")

masked(obj) := values if {
	values := lib.secret_values with input as t.creating(obj, [])
}

test_a_literal_is_a_credential_by_its_place_even_when_unselected if {
	object.keys(found(t.stack({
		"secrets": {"a": "x", "empty": ""},
		"secretsRef": {"b": t.literal("x"), "empty": t.literal("")},
		"gitAuth": {"accessToken": object.union(t.literal("x"), t.secret_ref("git"))},
		"envRefs": {"AWS_REGION": t.literal("eu-west-1"), "API_KEY": object.union(t.literal("x"), t.secret_ref("api"))},
	}))) == {"spec.secrets.a", "spec.secretsRef.b", "spec.gitAuth.accessToken", "spec.envRefs.API_KEY"}
}

test_a_workspaces_secret_config_is_a_credential if {
	config := [{"value": "x"}, {"secret": true, "valueFrom": {"path": "/x"}}, {"secret": true, "value": 7}]
	found(t.workspace({"stacks": [{"config": config}]})) == {"spec.stacks.0.config.2": "a secret config value"}
}

test_a_variable_is_a_credential_by_its_name if {
	every name in [
		"PULUMI_CONFIG_PASSPHRASE", "AWS_SECRET_ACCESS_KEY", "ARM_CLIENT_SECRET", "db-password", "TF_TOKEN_app", "API_KEY_2",
		"PASSWORD_DB", "DB_PASSWORD_ADMIN", "GITHUB_TOKEN_RO", "VAULT_SECRET_ID", "OAUTH_TOKEN_SECRET",
	] {
		count(variable(name, "hunter2")) == 1
	}
	every name in [
		"DB_SECRET_NAME", "PULUMI_CONFIG_PASSPHRASE_FILE", "IMAGE_PULL_SECRET", "SSH_PUBLIC_KEY", "BYPASS", "TOKEN_TTL",
		"DB_PASSWORD_SECRET", "GIT_CREDENTIALS_SECRET", "AWS_SECRET_ID", "TOKEN_DB",
	] {
		variable(name, "hunter2") == {}
	}
}

test_a_flag_a_region_a_path_or_a_placeholder_is_none if {
	every value in [
		"", "true", "eu-west-1", "/var/run/token", "/Users/dev/token", "key.json", "prod/db/password", "$(OTHER)",
		"arn:aws:secretsmanager:eu-west-1:1:secret:db", "db-credentials", "prod/db-v2", "$HOME/key.json", "alias/app-2024",
		"projects/p/locations/global/keyRings/r1/cryptoKeys/k", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 ci",
	] {
		variable("DB_PASSWORD", value) == {}
	}
	count(variable("DB_PASSWORD", "/k3JalrXUtnFEMI/K7MDENG/bPxRfiCYzzzzzzzz")) == 1
}

test_a_credential_is_recognised_anywhere_by_its_look if {
	in_config("postgres://app:hunter2@db/orders") == "a password in a URL"
	in_config("https://db.test/?user=app&password=hunter2") == "a password in a URL"
	in_config("postgres://app:hun/ter#2@db/orders") == "a password in a URL"
	in_config("Server=db;User Id=sa;Password=hunter2;") == "a password in a connection string"
	in_config("host=db user=app password='hunter2'") == "a password in a connection string"
	in_config("root:hunter2@tcp(db:3306)/app") == "a password in a connection string"
	in_config(concat("", ["sk-proj-", substring(t.token, 4, -1)])) == "an access token"
	in_config(concat("", ["AGE-SECRET-KEY-1", sprintf("%058d", [7])])) == "a private key"
	in_config(concat("", ["Bearer ", t.token])) == "an access token"
	in_config(concat(" ", ["-----BEGIN RSA PRIVATE", "KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"])) == "a private key"
	in_config(concat("", ["AccountKey=", substring(t.token, 4, -1)])) == "a storage account key"
}

test_what_only_looks_alike_is_none if {
	every text in [
		"ssh://git@git.test:22/api", "postgres://app:${password}@db/orders", "oci://registry.test:5000/api@sha256:ab",
		`["http://a.test:80","dev@a.test"]`, "pul-request", "-----BEGIN CERTIFICATE-----\nMIIB",
		"postgres://db:5432/orders?user=app@acme.test", "mongodb://a:27017,b:27017/db?appName=a@b", "Server=db;Password=${password};",
		"host=db password=", "--require-password=true", "root@tcp(db:3306)/app",
	] {
		in_config(text) == "none"
	}
}

test_secret_values_are_known_for_stacks_secrets_and_workloads if {
	masked(t.stack({"secrets": {"a": "hunter2"}, "config": {"b": "plain"}})) == {"hunter2"}
	masked(t.kube("v1", "Secret", "db", {"data": {"a": "aHVudGVyMg=="}, "stringData": {"b": "x"}})) == {"aHVudGVyMg==", "hunter2", "x"}
	masked(t.stack({"projectRepo": "https://hunter2:x-oauth-basic@git.test/api"})) == {"hunter2"}
	env := [{"name": pair[0], "value": pair[1]} | some pair in [["PASSWORD", "hunter2"], ["MODE", "fast"], [1, "x"], ["TOKEN", 1]]]
	masked(t.kube("v1", "Pod", "web", {"spec": {"containers": [{"env": env}]}})) == {"hunter2"}
}

test_what_is_known_by_its_look_is_masked_in_any_object if {
	obj := t.kube("acme.io/v1", "Cluster", "eu", {"spec": {"url": "https://app:hunter2@db", "kubeconfig": "users: [a]", "for": "users"}})
	lib.secret_values == {"hunter2", "users: [a]"} with input as t.creating(obj, [])
}
