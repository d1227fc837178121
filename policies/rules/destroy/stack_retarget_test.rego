package pulwark.rules.destroy.stack_retarget_test

import data.pulwark.rules.destroy.stack_retarget as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

succeeded := {"lastUpdate": {"type": "up", "state": "succeeded"}}

deployed(spec) := object.union(t.stack(spec), {"status": succeeded})

moved(from, to) := denied(t.updating(deployed(from), t.stack(to), []))

announced(obj, target) := t.meta(obj, {"annotations": {"pulwark.dev/retarget-to": target}})

dev := t.stack({"stack": "acme/api/dev"})

test_a_new_stack_name_is_refused if {
	findings := denied(t.updating(deployed({}), dev, []))
	t.messages(findings) == {"changing the stack of Stack shop/api from acme/api/prod to acme/api/dev would abandon its resources"}
	t.fields(findings) == {"spec.stack"}
	t.commands(findings) == {"kubectl -n shop annotate stack api pulwark.dev/retarget-to=acme/api/dev --overwrite"}
}

test_only_a_stack_that_has_deployed_is_held if {
	held := [status |
		some status in [
			{}, {"lastUpdate": {"state": "failed"}}, succeeded, {"lastUpdate": {"state": "failed", "lastSuccessfulCommit": "abc"}},
			{"projectInfo": {"name": "api"}}, {"outputs": {"url": "x"}},
		]
		count(denied(t.updating(object.union(t.plain, {"status": status}), dev, []))) == 1
	]
	count(held) == 4
	held[0] == succeeded
}

test_a_stack_that_only_previews_is_free if {
	previewed := object.union(deployed({"preview": true}), {"status": {"lastUpdate": {"type": "preview"}}})
	denied(t.updating(previewed, dev, [])) == set()
	count(denied(t.updating(deployed({"preview": true}), dev, []))) == 1
	count(denied(t.updating(object.union(previewed, {"status": {"outputs": {"url": "x"}}}), dev, []))) == 1
	count(denied(t.updating(t.protected(previewed), t.protected(dev), []))) == 1
}

test_another_spelling_passes if {
	moved({"stack": "prod"}, {"stack": "acme/api/prod"}) == set()
	moved({}, {"stack": "ACME/prod", "backend": "https://app.pulumi.com/"}) == set()
	moved({"backend": "s3://state"}, {"envRefs": {"PULUMI_BACKEND_URL": t.literal("s3://state/?region=eu-west-1")}}) == set()
	t.fields(moved({}, {"stack": "other/prod"})) == {"spec.stack"}
}

test_the_status_knows_what_a_short_name_leaves_out if {
	link := {"status": {"lastUpdate": {"permalink": "https://app.pulumi.com/acme/api/prod/updates/7"}}}
	old := object.union(deployed({"stack": "prod"}), link)
	denied(t.updating(old, t.plain, [])) == set()
	count(denied(t.updating(old, t.stack({"stack": "other/api/prod"}), []))) == 1
}

test_a_new_backend_is_refused_by_any_route_and_shows_no_password if {
	findings := moved({}, {"workspaceTemplate": {"spec": {"env": [{"name": "PULUMI_BACKEND_URL", "value": "postgres://u:hunter2@db/s"}]}}})
	t.fields(findings) == {"spec.workspaceTemplate.spec.env.0"}
	t.messages(findings) == {
		"changing the backend of Stack shop/api from https://api.pulumi.com to postgres://db/s would abandon its resources",
	}
	count(moved({}, {"envRefs": {"PULUMI_BACKEND_URL": t.secret_ref("backend")}})) == 1
}

test_a_program_of_another_name_is_another_project if {
	t.fields(moved({"programRef": {"name": "api"}}, {"programRef": {"name": "web"}})) == {"spec.programRef.name"}
	moved({"programRef": {"name": "api"}}, {"programRef": {"name": "api"}}) == set()
}

test_a_move_from_git_to_a_program_must_keep_the_project if {
	moved({}, {"programRef": {"name": "api"}}) == set()
	count(moved({}, {"programRef": {"name": "web"}})) == 1
	count(moved({"stack": "prod"}, {"stack": "prod", "programRef": {"name": "api"}})) == 1
}

test_the_annotation_frees_the_targets_that_it_names if {
	both := t.stack({"stack": "acme/api/dev", "backend": "s3://state"})
	denied(t.updating(deployed({}), announced(both, "acme/api/dev, s3://state/"), [])) == set()
	t.fields(denied(t.updating(deployed({}), announced(both, "acme/api/dev"), []))) == {"spec.backend"}
}

test_only_an_exception_frees_a_protected_stack if {
	denied(t.updating(deployed({}), t.disposable(dev), [])) == set()
	every pair in [[t.protected(deployed({})), t.disposable(dev)], [deployed({}), t.protected(dev)]] {
		findings := denied(t.updating(pair[0], announced(pair[1], "acme/api/dev"), []))
		t.commands(findings) == {"pulwark allow Stack/api -n shop --reason intended --rule stack-retarget"}
	}
}
