package integration

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// A verdictCase is one request, and the findings that every door has to give for it.
type verdictCase struct {
	name, profile string
	// others exist already. With an old object and a new one the request is an update; with only an old one, a delete.
	others, old, object string
	// Each is "action rule field", where the field may stop short of the reported one or be left out.
	want []string
}

func TestCheckAdmissionAndAuditGiveTheSameFindings(t *testing.T) {
	t.Parallel()
	c, _ := shared.Get(t)
	c.Enforce(t, sample.Object("pulwark.dev/v1alpha1", "Policy", "doors", restricted, "spec: {namespaceSelector: {matchLabels: {doors: restricted}}}"))
	unchecked := c.BreakGlass(t)

	checked := map[string][]finding{}
	for _, test := range verdictCases {
		t.Run(test.name, func(t *testing.T) {
			test.profile = cmp.Or(test.profile, "baseline")
			namespace := c.Namespace(t, "doors="+test.profile)
			unchecked.In(namespace).Apply(sample.Join(test.others, test.old)).OK(t)

			findings := test.check(t, c.Admin.In(namespace))
			test.compareAdmission(t, c.Admin.In(namespace), findings)

			// Audit sees what is stored, and not how it came to be.
			if test.old == "" {
				unchecked.In(namespace).Apply(test.object).OK(t)
				checked[namespace] = findings
			}
		})
	}

	audit := c.Admin.Pulwark("audit", "-o", "json")
	for namespace, want := range checked {
		got := slices.DeleteFunc(findingsIn(t, audit, namespace), func(f finding) bool { return strings.Contains(string(f.Subject), "other") })
		if !slices.Equal(sentences(got), sentences(want)) {
			t.Errorf("audit found\n%q\nand check found\n%q", sentences(got), sentences(want))
		}
	}
}

func (test verdictCase) check(t *testing.T, user *cluster.User) []finding {
	t.Helper()
	args := []string{"check", "-o", "json", "-n", user.Namespace, "--profile", test.profile}
	if test.others != "" {
		args = append(args, "--inventory", tempFile(t, "others.yaml", test.others))
	}
	if test.object == "" {
		args = append(args, "--delete")
	} else if test.old != "" {
		args = append(args, "--old", tempFile(t, "old.yaml", test.old))
	}
	result := user.PulwarkWith(cmp.Or(test.object, test.old), append(args, "-")...)
	findings := findingsIn(t, result, "")

	var got []string
	for _, f := range findings {
		got = append(got, f.Action+" "+f.Rule+" "+f.Field)
	}
	slices.Sort(got)
	if !slices.EqualFunc(got, slices.Sorted(slices.Values(test.want)), strings.HasPrefix) {
		t.Errorf("want check to find %q, got %q", test.want, sentences(findings))
	}
	if denies(findings) {
		result.Exits(t, 1)
	} else {
		result.Exits(t, 0)
	}
	return findings
}

func (test verdictCase) compareAdmission(t *testing.T, user *cluster.User, want []finding) {
	t.Helper()
	var answer cluster.Result
	if test.object != "" {
		answer = user.Apply(test.object, client.DryRunAll)
	} else {
		answer = user.KubectlWith(test.old, "delete", "--dry-run=server", "-f", "-")
	}
	if !denies(want) {
		answer.OK(t)
	} else if test.object != "" {
		answer.Exits(t, http.StatusBadRequest)
	}
	same := func(f finding) func(cluster.Finding) bool {
		return func(line cluster.Finding) bool {
			return line.Rule == f.Rule && line.Warning == (f.Action == "warn") && strings.HasPrefix(line.Text, f.Message) && strings.Contains(line.Text, f.Field)
		}
	}
	got := answer.Findings()
	if len(got) != len(want) || slices.ContainsFunc(want, func(f finding) bool { return !slices.ContainsFunc(got, same(f)) }) {
		t.Errorf("admission answered\n%s\nand check found\n%q", answer.Output(), sentences(want))
	}
}

func denies(findings []finding) bool {
	return slices.ContainsFunc(findings, func(f finding) bool { return f.Action == "deny" })
}

func sentences(findings []finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s [%s] %s (%s). %s", f.Action, f.Rule, f.Message, f.Field, f.Fix))
	}
	slices.Sort(lines)
	return lines
}
