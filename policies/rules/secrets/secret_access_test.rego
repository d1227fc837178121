package pulwark.rules.secrets.secret_access_test

import data.pulwark.rules.secrets.secret_access as rule
import data.pulwark.tests.given_test as t

denied(request) := findings if {
	findings := rule.deny with input as request
}

warned(request) := findings if {
	findings := rule.warn with input as request
}

naming(name) := t.stack({"envRefs": {"TOKEN": t.secret_ref(name)}})

answers := [{"access": "allowed", "name": "own"}, {"access": "denied"}]

test_a_secret_that_the_requester_may_not_get_is_refused if {
	findings := denied(t.creating(naming("admin"), answers))
	t.messages(findings) == {"dev may not get Secret shop/admin"}
	t.fields(findings) == {"spec.envRefs.TOKEN.secret"}
	denied(t.creating(naming("own"), answers)) | warned(t.creating(naming("own"), answers)) == set()
}

test_with_no_authorizer_it_only_warns if {
	t.messages(warned(t.creating(naming("admin"), []))) == {"could not ask whether the requester may get Secret shop/admin"}
	denied(t.creating(naming("admin"), [])) == set()
}

test_a_reference_without_a_name_is_left_to_secret_ref if denied(t.creating(naming(""), answers)) == set()

test_a_token_in_place_of_a_name_is_not_repeated if {
	t.messages(denied(t.creating(naming(t.token), answers))) == {"dev may not get Secret shop/[secret]"}
}
