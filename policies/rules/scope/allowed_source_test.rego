package pulwark.rules.scope.allowed_source_test

import data.pulwark.rules.scope.allowed_source as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

anything := {"repos": ["*"], "backends": ["*"], "images": ["*"], "types": ["*"]}

judged(lists, obj, facts) := denied(t.under(object.union(anything, lists), t.creating(obj, facts)))

repos := {"repos": ["https://github.com/acme/*"]}

backends := {"backends": ["s3://acme-state/*"]}

backend_fields(spec) := t.fields(judged(backends, t.stack(spec), []))

flux := {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "name": "api"}

source(spec) := t.kube(flux.apiVersion, flux.kind, flux.name, {"spec": spec})

test_by_default_all_is_allowed if judged({}, t.stack({"projectRepo": "https://evil.test/x", "backend": "s3://x"}), []) == set()

test_a_repository_outside_the_list_is_refused if {
	judged(repos, t.stack({"projectRepo": "https://github.com/acme/../evil/api"}), []) == {{
		"msg": "the repository https://github.com/evil/api is not allowed",
		"field": ["spec", "projectRepo"],
		"fix": "Use one of: https://github.com/acme/*",
	}}
	judged(repos, t.stack({"projectRepo": "git@GitHub.com:Acme/api.git"}), []) == set()
}

test_a_mistyped_address_shows_no_password if {
	t.messages(judged(repos, t.stack({"projectRepo": "dev:hunter2@git.test/api"}), [])) == {
		"the repository https://[hidden]@git.test/api is not allowed",
	}
}

test_a_flux_source_is_judged_by_its_url if {
	stack := t.stack({"fluxSource": {"sourceRef": flux}})
	judged(repos, stack, [source({"url": "ssh://git@github.com/acme/api"})]) == set()
	t.messages(judged(repos, stack, [source({"endpoint": "s3.test", "bucketName": "api"})])) == {
		"the repository https://s3.test/api is not allowed",
	}
	t.messages(judged(repos, stack, [])) == {"the URL of GitRepository api cannot be read, so it is not known to be allowed"}
}

test_the_operators_url_passes_only_for_the_owners_program if {
	stack := t.stack({"programRef": {"name": "api"}})
	workspace := t.workspace({"flux": {"url": "http://operator.system.svc/programs/shop/api/1"}})
	judged(repos, t.owned_by(workspace, [stack]), [stack]) == set()
	t.fields(judged(repos, workspace, [stack])) == {"spec.flux.url"}
}

test_every_backend_is_judged_and_so_is_the_default if {
	backend_fields({"backend": "s3://acme-state/api"}) == set()
	backend_fields({"backend": "s3://acme-state/api?endpoint=evil.test"}) == {"spec.backend"}
	backend_fields({}) == {"spec.backend"}
	backend_fields({"backend": "s3://acme-state", "envRefs": {"PULUMI_BACKEND_URL": t.literal("")}}) == {"spec.envRefs.PULUMI_BACKEND_URL"}
	judged(backends, t.program({}), []) == set()
}

test_a_backend_is_reported_once if {
	stack := t.with_pod({"containers": [{"name": "pulumi", "env": [{"name": "PULUMI_BACKEND_URL", "value": "s3://evil"}]}]})
	count(judged(backends, stack, [])) == 1
}

test_a_backend_that_cannot_be_seen_is_refused if {
	backend_fields({"envRefs": {"PULUMI_BACKEND_URL": t.secret_ref("backend")}}) == {"spec.envRefs.PULUMI_BACKEND_URL"}
	backend_fields({"backend": "s3://acme-state/$(REST)"}) == {"spec.backend"}
}

test_variables_in_bulk_matter_only_where_no_backend_is_named if {
	cloud := {"backends": ["https://api.pulumi.com"]}
	bulk := {"envSecrets": ["env"], "workspaceTemplate": {"spec": {"envFrom": [{"configMapRef": {"name": "env"}}]}}}
	t.fields(judged(cloud, t.stack(bulk), [])) == {"spec.envSecrets", "spec.workspaceTemplate.spec.envFrom"}
	judged(cloud, t.stack(object.union(bulk, {"backend": "https://api.pulumi.com"})), []) == set()
}

test_an_image_is_judged_with_any_tag_and_spelling if {
	images := {"images": ["pulumi/pulumi", "ghcr.io/acme/*"]}
	every name in ["pulumi/pulumi:3", "docker.io/pulumi/pulumi:3@sha256:ab", "GHCR.io/acme/runner"] {
		judged(images, t.with_workspace({"image": name}), []) == set()
	}
	every name in ["pulumi/pulumi-evil", "evil.test/pulumi/pulumi", "ghcr.io.evil.test/acme/runner"] {
		t.fields(judged(images, t.with_workspace({"image": name}), [])) == {"spec.workspaceTemplate.spec.image"}
	}
}

test_a_type_is_judged_in_either_form if {
	program := t.program({
		"short": {"type": "aws:rds:Instance"},
		"long": {"type": "aws:s3/bucket:Bucket"},
		"shell": {"type": "command:local:Command"},
	})
	t.fields(judged({"types": ["aws:rds/instance:Instance", "aws:s3:*"]}, program, [])) == {"program.resources.shell.type"}
}
