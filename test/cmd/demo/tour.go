package main

import (
	"fmt"
	"strings"

	"github.com/pulwark/pulwark/test/cluster"
)

// asPrinted stands for the command that the refusal before it printed.
const asPrinted = ""

// A step is a command and what has to come of it.
type step struct {
	title, command string
	refusedBy      []string
	shows          string
}

func (s step) verify(result cluster.Result) error {
	if !strings.Contains(result.Output(), s.shows) {
		return fmt.Errorf("%s did not show %q", s.command, s.shows)
	}
	if s.refusedBy != nil {
		return result.RefusedBy(s.refusedBy...)
	}
	return result.Err()
}

var tour = []step{
	{title: "Admitted: a sound Stack", command: "kubectl apply -f examples/namespace.yaml -f examples/stack.yaml"},

	{
		title:     "Refused: a Stack that leaks a token and reaches into another namespace",
		command:   "kubectl apply -f examples/leaky-stack.yaml",
		refusedBy: []string{"plaintext-secret", "cross-namespace-ref"},
	},
	{title: "The same findings with no cluster", command: "pulwark check examples/leaky-stack.yaml; echo exit code $?", shows: "exit code 1"},

	{
		title:   "Warned, then refused: a Stack that destroys its resources when it is deleted",
		command: "kubectl apply -f examples/armed-stack.yaml",
		shows:   "[destroy-on-finalize]",
	},
	{command: "kubectl -n shop delete stack api", refusedBy: []string{"stack-destroy"}},
	{command: "kubectl delete namespace shop", refusedBy: []string{"cascade-delete"}},
	{title: "Admitted: the same delete, once it is harmless", command: `kubectl -n shop patch stack api --type merge -p '{"spec":{"destroyOnFinalize":false}}'`},
	{command: "kubectl -n shop delete stack api"},

	{title: "Refused, even for a cluster admin: deleting what is protected", command: "kubectl apply -f examples/protected-claim.yaml"},
	{command: "kubectl -n shop delete pvc orders", refusedBy: []string{"protected-delete"}},
	{title: "Admitted: the same delete, after the command in the message", command: asPrinted},
	{command: "kubectl -n shop delete pvc orders --wait=false"},

	{title: "Mutated and refused by your own Policy: a default, and a rule in Rego", command: "kubectl apply -f examples/policy.yaml"},
	{command: "kubectl wait --for=condition=Ready policies.pulwark.dev/house-rules"},
	{command: `kubectl create -f examples/review-stack.yaml -o jsonpath='refresh: {.spec.refresh}{"\n"}'`, shows: "refresh: true"},
	{command: "kubectl -n shop label stack review team-", refusedBy: []string{"require-team"}},
}
