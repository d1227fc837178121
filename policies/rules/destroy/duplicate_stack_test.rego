package pulwark.rules.destroy.duplicate_stack_test

import data.pulwark.rules.destroy.duplicate_stack as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

clash(spec, other) if count(denied(t.creating(t.named(t.stack(spec), "twin"), [other]))) == 1

backend_secret := {"envRefs": {"PULUMI_BACKEND_URL": t.secret_ref("backend")}}

test_a_second_stack_on_one_pulumi_stack_is_refused if {
	findings := denied(t.creating(t.named(t.plain, "twin"), [t.plain]))
	t.messages(findings) == {"Stack shop/api already manages acme/api/prod on https://api.pulumi.com"}
	t.fields(findings) == {"spec.stack"}
	denied(t.updating(t.plain, t.plain, [t.plain])) == set()
	not clash({"stack": "acme/api/dev"}, t.plain)
	not clash({"stack": "acme/web/prod"}, t.plain)
}

test_a_tenant_learns_only_of_the_clash if {
	t.messages(denied(t.creating(t.plain, [t.elsewhere(t.plain)]))) == {
		"a Stack in another namespace already manages acme/api/prod on https://api.pulumi.com",
	}
}

test_the_backend_counts_by_what_it_means if {
	clash({"backend": "https://app.pulumi.com/", "stack": "ACME/api/prod"}, t.plain)
	clash({"envRefs": {"PULUMI_BACKEND_URL": t.literal("s3://state/")}}, t.stack({"backend": "s3://state?region=eu-west-1"}))
	not clash({"backend": "s3://state"}, t.plain)
	not clash({"backend": "file:///state"}, t.stack({"backend": "file:///state"}))
}

test_a_backend_from_a_secret_clashes_only_within_its_namespace if {
	t.messages(denied(t.creating(t.named(t.stack(backend_secret), "twin"), [t.stack(backend_secret)]))) == {
		"Stack shop/api already manages acme/api/prod on the backend that both refer to",
	}
	not clash(backend_secret, t.elsewhere(t.stack(backend_secret)))
}

test_previews_do_not_count_unless_a_template_makes_them_act if {
	not clash({"preview": true}, t.plain)
	not clash({}, t.stack({"preview": true}))
	clash({"preview": true, "updateTemplate": {"spec": {"type": "up"}}}, t.plain)
}

test_a_terminating_stack_counts_only_while_it_will_destroy if {
	not clash({}, t.terminating(t.plain))
	clash({}, t.terminating(t.armed))
}

test_short_names_clash_only_within_one_namespace_and_source if {
	every pair in [
		[{"programRef": {"name": "a"}}, {"programRef": {"name": "b"}}],
		[{"projectRepo": "https://git.test/a"}, {"projectRepo": "https://git.test/a", "repoDir": "b"}],
		[{"fluxSource": {"sourceRef": {"kind": "Bucket", "name": "a"}}}, {"fluxSource": {"sourceRef": {"kind": "Bucket", "name": "b"}}}],
		[{"workspaceTemplate": {"spec": {"git": {"url": "git.test/a"}}}}, {"workspaceTemplate": {"spec": {"git": {"url": "git.test/b"}}}}],
		[{"workspaceTemplate": {"spec": {"local": {"dir": "/a"}}}}, {"workspaceTemplate": {"spec": {"local": {"dir": "/b"}}}}],
	] {
		[spec, other] := [object.union(source, {"stack": "prod"}) | some source in pair]
		clash(spec, t.stack(spec))
		not clash(spec, t.stack(other))
		not clash(spec, t.elsewhere(t.stack(spec)))
	}
}

test_a_short_name_clashes_with_a_longer_one_of_its_source if {
	long := {"projectRepo": "git@git.test:acme/api.git", "repoDir": "./infra/"}
	short := {"stack": "acme/prod", "projectRepo": "https://git.test/acme/api", "repoDir": "infra"}
	clash(short, t.stack(long))
	clash(long, t.stack(short))
	not clash(object.union(short, {"stack": "other/prod"}), t.stack(long))
}

test_a_stack_is_filed_under_no_key_once_it_cannot_clash if {
	keys := [count(filed) |
		some stack in [t.plain, t.stack({"stack": "prod"}), t.terminating(t.armed), t.terminating(t.plain), t.stack({"preview": true})]
		filed := rule.index with input as t.creating(stack, [])
	]
	keys == [2, 1, 2, 0, 0]
}
