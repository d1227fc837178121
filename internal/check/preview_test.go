package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulwark/pulwark/internal/check"
	"github.com/pulwark/pulwark/internal/policyfile"
	"github.com/pulwark/pulwark/internal/report"
)

const (
	recordedPreviews = "../preview/testdata/"
	opsURN           = "urn:pulumi:prod::ops::"
	unknownValue     = `"04da6b54-80e4-46f7-96ec-b56ff0331ba9"`
)

func checkPreview(t testing.TB, path string, options check.Options, policies ...string) report.Report {
	t.Helper()
	for i, policy := range policies {
		name := fmt.Sprint(i, ".yaml")
		if strings.Contains(policy, "\npackage acme") {
			name += ".rego"
		}
		set, err := policyfile.Load([]string{previewFile(t, name, policy)})
		if err != nil {
			t.Fatal(err)
		}
		options.Sources = append(options.Sources, set.Sources...)
	}
	options.Paths = []string{path}
	outcome, err := check.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func previewFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantRules compares the findings as "ACTION RULE".
func wantRules(t *testing.T, outcome report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range outcome.Findings {
		got = append(got, string(finding.Action)+" "+finding.Rule)
		if finding.Failed {
			t.Errorf("a rule failed: %s", finding)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q\n%v", got, want, outcome.Findings)
	}
}

func TestEveryRecordedPreviewGetsItsVerdict(t *testing.T) {
	const dataLoss, protected = "deny data-loss-step", "deny protected-step"
	for _, c := range []struct {
		file, state string
		want        []string
	}{
		{"no-changes.json", "", nil},
		{"first-create.json", "", nil},
		{"secret-rotation.json", "", nil},
		{"secret-rotation.json", "export.json", nil},
		{"retained-delete.json", "", nil},
		{"refresh-only.json", "", nil},
		{"unprotect-only.json", "", []string{"warn protected-step"}},
		{"unprotect-and-replace.json", "", []string{dataLoss, protected}},
		{"unprotect-and-replace.plan.json", "export.json", []string{dataLoss, protected}},
		{"unprotect-and-replace.plan.json", "checkpoint.json", []string{dataLoss, protected}},
		{"replace-autonamed.json", "", []string{dataLoss}},
		{"rename-namespace.json", "", []string{dataLoss}},
		{"rename-namespace.json", "export.json", []string{dataLoss, protected}},
		{"chart-emptied.json", "", []string{"deny mass-delete"}},
		{"chart-emptied.json", "export.json", []string{"deny mass-delete"}},
		{"chart-emptied.events.jsonl", "", []string{"deny mass-delete"}},
		{"provider-replaced.json", "", []string{"deny provider-replace"}},
		{"destroy-refresh.json", "", []string{dataLoss}},
	} {
		t.Run(c.file+" "+c.state, func(t *testing.T) {
			var options check.Options
			if c.state != "" {
				options.State = recordedPreviews + c.state
			}
			wantRules(t, checkPreview(t, recordedPreviews+c.file, options), c.want...)
		})
	}
}

func TestAFailedPreviewHasNoVerdict(t *testing.T) {
	_, err := check.Run(t.Context(), check.Options{Paths: []string{recordedPreviews + "failed-preview.json"}})
	if err == nil || !strings.Contains(err.Error(), "failed-preview.json: the preview failed, so its steps are incomplete") {
		t.Errorf("got %v", err)
	}
}

func TestTheDigestEventsAndPlanOfOneChangeGetOneVerdict(t *testing.T) {
	for change, want := range map[string][]string{
		"alias-replace":   {"deny data-loss-step", "deny protected-step"},
		"azure-import":    {"deny data-loss-step", "deny protected-step", "deny provider-replace"},
		"gone-refresh":    nil,
		"hidden-delete":   {"deny data-loss-step"},
		"provider-change": {"deny data-loss-step", "deny provider-replace"},
	} {
		dir := recordedPreviews + "changes/" + change + "/"
		var losses []string
		for i, file := range []string{"digest.json", "events.jsonl", "plan.json"} {
			t.Run(change+"/"+file, func(t *testing.T) {
				outcome := checkPreview(t, dir+file, check.Options{State: dir + "state.json"})
				wantRules(t, outcome, want...)
				if i > 0 && !slices.Equal(outcome.Losses, losses) {
					t.Errorf("got the losses %q, but %q before", outcome.Losses, losses)
				}
				losses = outcome.Losses
			})
		}
	}
}

func TestTheSummaryPutsFirstWhatTheFindingsAreAbout(t *testing.T) {
	want := []string{"PersistentVolumeClaim shop/cache-b796ccac (replaced)", "ConfigMap shop/settings (replaced)"}
	if got := checkPreview(t, recordedPreviews+"replace-autonamed.json", check.Options{}).Losses; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := checkPreview(t, recordedPreviews+"secret-rotation.json", check.Options{}).Losses; got != nil {
		t.Errorf("a rotation loses %q", got)
	}
}

func previewException(subject, rules string, expires time.Duration) string {
	return fmt.Sprintf(`{apiVersion: pulwark.dev/v1alpha1, kind: Exception, metadata: {name: move},
  spec: {subjects: [%s], rules: [%s], reason: moving, expiresAt: %q}}`, subject, rules, time.Now().Add(expires).Format(time.RFC3339))
}

func TestAStepPassesOnlyByWhatNamesIt(t *testing.T) {
	const (
		file   = recordedPreviews + "unprotect-and-replace.json"
		ledger = opsURN + "kubernetes:core/v1:PersistentVolumeClaim::ledger"
	)
	both := []string{"deny data-loss-step", "deny protected-step"}

	allowed := checkPreview(t, file, check.Options{Allow: []string{ledger}})
	if wantRules(t, allowed); len(allowed.Excepted) != 2 || len(allowed.Losses) != 1 {
		t.Errorf("the report hides what was allowed: %+v", allowed)
	}
	wantRules(t, checkPreview(t, file, check.Options{Allow: []string{"*::ledger"}}))
	wantRules(t, checkPreview(t, file, check.Options{Allow: []string{ledger + "2", opsURN + "pulumi:pulumi:Stack::ops-prod"}}), both...)
	wantRules(t, checkPreview(t, file, check.Options{Disposable: true}), "deny protected-step")

	for policy, want := range map[string][]string{
		previewException(`{urn: "`+ledger+`"}`, "protected-step", time.Hour):                               {"deny data-loss-step"},
		previewException(`{urn: "`+ledger+`"}`, "", -time.Hour):                                            both,
		previewException("{kind: PersistentVolumeClaim, namespace: ops, name: ledger-*}", "", time.Hour):   nil,
		previewException("{kind: PersistentVolumeClaim, namespace: other, name: ledger-*}", "", time.Hour): both,
	} {
		wantRules(t, checkPreview(t, file, check.Options{}, policy), want...)
	}
	wantRules(t, checkPreview(t, recordedPreviews+"chart-emptied.json", check.Options{Allow: []string{opsURN + "kubernetes:helm.sh/v4:Chart::ci"}}))
}

// declaring returns the digest of an update that creates a Stack with this spec.
func declaring(t *testing.T, token, spec string) string {
	t.Helper()
	return previewFile(t, "preview.json", fmt.Sprintf(`{"changeSummary": {"create": 1}, "steps": [{"op": "create", "urn": %q,
		"newState": {"custom": true, "inputs": {"kind": "Stack", "metadata": {"name": "api", "namespace": "ops"}, "spec": %s}}}]}`,
		opsURN+"kubernetes:pulumi.com/v1:"+token+"::api", spec))
}

func stackSpec(more string) string {
	return `{"stack": "acme/api/prod", "projectRepo": "https://example.com/api", "branch": "main", ` + more + `}`
}

const envRef = `"envRefs": {"TOKEN": {"type": "Env", "env": {"name": "TOKEN"}}}`

func TestAStackThatAProgramDeclaresMeetsTheObjectRules(t *testing.T) {
	faulty := declaring(t, "Stack", stackSpec(envRef))
	wantRules(t, checkPreview(t, faulty, check.Options{}), "deny secret-ref")
	wantRules(t, checkPreview(t, faulty, check.Options{Allow: []string{"*:Stack::api"}}))
	wantRules(t, checkPreview(t, faulty, check.Options{}, previewException("{kind: Stack, namespace: ops, name: api}", "", time.Hour)))
	wantRules(t, checkPreview(t, declaring(t, "StackPatch", stackSpec(envRef)), check.Options{}))
}

func TestAnUnknownOrSecretValueRaisesNoFalseAlarm(t *testing.T) {
	const policy = `{apiVersion: pulwark.dev/v1alpha1, kind: Policy, metadata: {name: strict}, spec: {profile: restricted,
  rules: {secret-access: {mode: "off"}, allowed-source: {parameters: {repos: ["https://example.com/*"], backends: ["https://api.pulumi.com"]}}}}}`
	const rule = `
package acme.require_refresh

deny contains {"msg": "refresh is off", "field": "spec.refresh"} if not input.review.object.spec.refresh == true

deny contains "no branch" if not input.review.object.spec.branch
`
	const sound = `"refresh": true, "serviceAccountName": "deployer"`
	for _, opaque := range []string{unknownValue, `"[secret]"`} {
		for _, spec := range []string{
			`?`,
			stackSpec(`"refresh": ?, "serviceAccountName": ?, "backend": ?`),
			stackSpec(`"refresh": true, "workspaceTemplate": ?`),
			stackSpec(`"refresh": true, "workspaceTemplate": {"spec": {"serviceAccountName": ?, "securityProfile": ?, "podTemplate": ?}}`),
			stackSpec(sound + `, "envRefs": ?, "secretsRef": ?, "gitAuth": ?, "config": ?, "updateTemplate": ?, "prerequisites": ?`),
			stackSpec(sound + `, "envRefs": {"A": ?, "B": {"type": ?}, "C": {"type": "Secret", "secret": {"name": ?, "key": ?, "namespace": ?}}}`),
			stackSpec(sound + `, "envRefs": {"API_TOKEN": {"type": "Literal", "literal": {"value": ?}}}, "destroyOnFinalize": ?`),
			`{"stack": ?, "projectRepo": ?, "branch": ?, ` + sound + `}`,
		} {
			t.Run(spec, func(t *testing.T) {
				wantRules(t, checkPreview(t, declaring(t, "Stack", strings.ReplaceAll(spec, "?", opaque)), check.Options{}, policy, rule))
			})
		}
		beside := stackSpec(`"backend": ` + opaque + `, "config": ` + opaque + `, "serviceAccountName": "deployer", ` + envRef)
		wantRules(t, checkPreview(t, declaring(t, "Stack", beside), check.Options{}, policy, rule), "deny require-refresh", "deny secret-ref")
	}
}

func TestGatekeepersConstraintsSeeAPreviewsObjects(t *testing.T) {
	const policy = `apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: needsteam}
spec:
  crd: {spec: {names: {kind: NeedsTeam}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package needsteam
        violation[{"msg": "no team"}] { not input.review.object.metadata.labels.team }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsTeam
metadata: {name: secrets-have-a-team}
spec: {match: {kinds: [{apiGroups: [""], kinds: [Secret]}]}}
`
	outcome := checkPreview(t, recordedPreviews+"secret-rotation.json", check.Options{}, policy)
	if len(outcome.Findings) != 2 || outcome.Findings[0].Message != "no team" || !strings.Contains(outcome.Findings[0].Subject.URN, "Secret::ci:ops/ci-web") {
		t.Errorf("got %v, want a finding for each of the two Secrets", outcome.Findings)
	}
	for labels, want := range map[string][]string{unknownValue: nil, `{"app": "api"}`: {"deny secrets-have-a-team"}} {
		digest := previewFile(t, "preview.json", fmt.Sprintf(`{"changeSummary": {"create": 1}, "steps": [{"op": "create", "urn": %q,
			"newState": {"custom": true, "inputs": {"metadata": {"name": "key", "labels": %s}}}}]}`, opsURN+"kubernetes:core/v1:Secret::key", labels))
		wantRules(t, checkPreview(t, digest, check.Options{}, policy), want...)
	}
}

func TestALabelThatOthersSetIsNotLiftedByAnUpdate(t *testing.T) {
	update := func(declared string) string {
		const inputs = `"inputs": {"metadata": {"name": "settings", "namespace": "ops", "labels": {%s}}}`
		return previewFile(t, "preview.json", fmt.Sprintf(`{"changeSummary": {"update": 1}, "steps": [{"op": "update", "urn": %q,
			"oldState": {"id": "ops/settings", `+inputs+`, "outputs": {"metadata": {"labels": {"pulwark.dev/protect": "true"}}}},
			"newState": {"custom": true, `+inputs+`}}]}`, opsURN+"kubernetes:core/v1:ConfigMap::settings", declared, `"team": "shop"`))
	}
	wantRules(t, checkPreview(t, update(""), check.Options{}))
	wantRules(t, checkPreview(t, update(`"pulwark.dev/protect": "true"`), check.Options{}), "warn protected-step", "deny protect-label")
}
