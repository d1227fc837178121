package engine_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestASecretGivenAsAFieldIsNotShown(t *testing.T) {
	rules := load(t, module("p", "package acme.mine\n"+`deny contains {"msg": "no", "field": input.review.object.spec.secrets.a}`))
	verdict := judge(t, rules, stack(t, "secrets: {a: hunter2}"), none)
	expect(t, verdict, "deny mine", "deny plaintext-secret")
	if text := fmt.Sprint(verdict.Findings); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}
