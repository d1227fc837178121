package pulwark.tests.urls_test

import data.pulwark.lib

repo_matches(pattern, text) if lib.address_matches(lib.repo_address(pattern), lib.repo_address(text))

test_a_repository_has_one_address if {
	{lib.repo_address(text) |
		some text in [
			"https://github.com/acme/api", "HTTPS://dev:hunter2@GitHub.com.:443/Acme/api.GIT/", "git@github.com:acme/api.git",
			"ssh://git@github.com:22/acme/x/../api", " github.com/acme/api",
		]
	} == {"https://github.com/acme/api"}
	lib.repo_address("/srv/api") == "file:///srv/api"
}

test_look_alikes_do_not_match if {
	repo_matches("github.com/acme/*", "https://github.com/acme/api")
	every text in [
		"https://github.com.evil.test/acme/api", "https://github.com@evil.test/acme/api", "https://github.com/acme-evil/api",
		"https://github.com/acme/%2e%2e/evil/api", "http://github.com/acme/api", "https://github.com:8443/acme/api",
		"https://g\u0130thub.com/acme/api", "https://evil.test#@github.com/acme/api",
	] {
		not repo_matches("github.com/acme/*", text)
	}
}

test_a_wildcard_in_a_host_stays_in_the_host if {
	repo_matches("https://*.acme.test/*", "https://git.acme.test/api")
	not repo_matches("https://*.acme.test/*", "https://evil.test/.acme.test/api")
	lib.address_matches("s3://acme-*", "s3://acme-state/api")
}

test_what_does_not_parse_matches_nothing if not repo_matches("https://{a,b}.test/*", "https://evil.test:port/")

test_a_backend_keeps_only_what_says_where_it_is if {
	lib.backend_address("https://APP.pulumi.com/") == "https://api.pulumi.com"
	lib.backend_address("s3://state/api/?region=eu-west-1&endpoint=Minio.test") == "s3://state/api?endpoint=minio.test"
	lib.backend_address("postgres://app:[secret]@db/state") == lib.backend_address("postgres://app:hunter2@db/state")
	lib.backend_address("nonsense") == "an address that does not parse"
}

test_an_image_has_its_registry_spelled_out if {
	[lib.image_address(text) | some text in ["alpine", "index.docker.io/alpine", "pulumi/pulumi:3", "localhost:5000/a"]] == [
		"docker.io/library/alpine", "docker.io/library/alpine", "docker.io/pulumi/pulumi:3", "localhost:5000/a",
	]
}

test_a_relative_folder_is_not_an_absolute_one_and_keeps_its_case if {
	count({lib.backend_address(url) | some url in ["file://./state", "file:///state", "file://State", "file://~/state"]}) == 4
	lib.backend_address("file://./state/") == lib.backend_address("file://state")
}

test_a_password_that_reads_as_a_port_is_not_shown if {
	not contains(lib.backend_address("postgres://app:1234/abcd@db/state"), "abcd")
	lib.backend_address("s3://state/team@acme") == "s3://state/team@acme"
}
