package policies_test

import (
	"slices"
	"testing"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

// refused returns "RULE FIELD" for each denial.
func refused(findings []engine.Finding) []string {
	var denials []string
	for _, finding := range findings {
		if finding.Action == engine.Deny {
			denials = append(denials, finding.Rule+" "+finding.Field.String())
		}
	}
	return denials
}

func TestAnOldStackGetsItsWorkspaceAndUpdatesAndNoOtherOwnerDoes(t *testing.T) {
	stack := fixture(t, "stack")
	for _, profile := range []string{v1alpha1.Baseline, v1alpha1.Restricted} {
		rules := withAllowLists(t, profile)
		for _, name := range []string{"workspace", "update"} {
			request := creating(fixture(t, name))
			if denials := refused(judge(t, rules, request, stack)); denials != nil {
				t.Errorf("%s: the %s is refused: %q", profile, name, denials)
			}
			if refused(judge(t, rules, request, stack.WithText("another", "metadata", "uid"))) == nil {
				t.Errorf("%s: the %s passes under a Stack that does not own it", profile, name)
			}
		}
	}
}

func TestTheDestroyOfAnOldStackRunsOnlyOnceItsDeleteIsAdmitted(t *testing.T) {
	rules, stack := withAllowLists(t, v1alpha1.Restricted), fixture(t, "stack")
	destroy := creating(fixture(t, "update").WithText("destroy", "spec", "type"))
	if denials := refused(judge(t, rules, destroy, stack)); !slices.Equal(denials, []string{"stack-destroy spec.type"}) {
		t.Errorf("before: %q", denials)
	}
	if denials := refused(judge(t, rules, destroy, stack.WithText("2027-01-01T00:00:00Z", "metadata", "deletionTimestamp"))); denials != nil {
		t.Errorf("after: %q", denials)
	}
}

func TestAForgedOwnerReferenceGainsNothingThatTheStackLacks(t *testing.T) {
	rules := withAllowLists(t, v1alpha1.Restricted)
	// Its account and its backend come from different places, and each place alone would imply a default.
	stack := fixture(t, "stack").WithText("shop", "metadata", "namespace").With(parse(t, `
stack: acme/api/prod
backend: s3://acme-state/api
programRef: {name: api}
workspaceTemplate: {spec: {serviceAccountName: deployer}}`), "spec")
	program := fixture(t, "program").WithText("shop", "metadata", "namespace").
		WithText("http://operator.system:80/programs/shop/api/1", "status", "artifact", "url")
	honest := fixture(t, "workspace").WithText("shop", "metadata", "namespace").With(nil, "metadata", "labels").With(parse(t, `
serviceAccountName: deployer
env: [{name: PULUMI_BACKEND_URL, value: "s3://acme-state/api"}]
flux: {url: "http://operator.system:80/programs/shop/api/2"}`), "spec")

	if denials := refused(judge(t, rules, creating(honest), stack, program)); denials != nil {
		t.Errorf("the operator's own is refused: %q", denials)
	}
	for want, forged := range map[string]document.Object{
		"service-account spec.serviceAccountName":           honest.WithText("default", "spec", "serviceAccountName"),
		"allowed-source spec.backend":                       honest.With(nil, "spec", "env"),
		"allowed-source spec.flux.url":                      honest.WithText("http://mine.shop.svc/programs/shop/api/2", "spec", "flux", "url"),
		"secret-access spec.envFrom[0].secretRef":           honest.With(parse(t, `[{secretRef: {name: admin}}]`), "spec", "envFrom"),
		"protect-label metadata.labels.pulwark.dev/protect": honest.WithText("maybe", "metadata", "labels", v1alpha1.ProtectLabel),
	} {
		if denials := refused(judge(t, rules, creating(forged), stack, program)); !slices.Equal(denials, []string{want}) {
			t.Errorf("got %q, want %q", denials, want)
		}
	}
}
