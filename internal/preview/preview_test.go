package preview_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/internal/preview"
)

const prefix = "urn:pulumi:prod::shop::"

func recording(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustState(t testing.TB, text []byte) *preview.State {
	t.Helper()
	state, err := preview.ReadState(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func mustRead(t testing.TB, text []byte, state *preview.State) *preview.Preview {
	t.Helper()
	p, err := preview.Read(bytes.NewReader(text), state)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// changes describes each step that is not a same, but for those of default providers, which a digest hides.
func changes(p *preview.Preview) []string {
	var lines []string
	for _, step := range p.Steps {
		if step.Op == "same" || strings.HasPrefix(step.URN.Name(), "default") {
			continue
		}
		words := []string{string(step.Op), step.URN.Name()}
		if step.Old != nil && step.Old.URN != step.URN {
			words = append(words, "(was "+step.Old.URN.Name()+")")
		}
		for _, mark := range []struct {
			name string
			set  bool
		}{
			{"protected", step.Old != nil && step.Old.Protect},
			{"imports", step.Imports},
			{"leftover", step.Leftover},
			{"destroys", step.Destroys()},
		} {
			if mark.set {
				words = append(words, mark.name)
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func wantChanges(t *testing.T, p *preview.Preview, want ...string) {
	t.Helper()
	if got := changes(p); !slices.Equal(got, want) {
		t.Errorf("got steps %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// bucket spells a resource's state, with more members.
func bucket(name, id, more string) string {
	return fmt.Sprintf(`{"urn": "%saws:s3/bucket:Bucket::%s", "custom": true, "id": %q %s}`, prefix, name, id, more)
}

// step spells a step of the bucket logs.
func step(op, states string) string {
	return fmt.Sprintf(`{"op": %q, "urn": "%saws:s3/bucket:Bucket::logs", %s}`, op, prefix, states)
}

func digest(summary string, steps ...string) []byte {
	return fmt.Appendf(nil, `{"steps": [%s], "changeSummary": {%s}}`, strings.Join(steps, ","), summary)
}

func export(resources ...string) []byte {
	return fmt.Appendf(nil, `{"version": 3, "deployment": {"resources": [%s]}}`, strings.Join(resources, ","))
}

func TestTheDigestEventsAndPlanOfOneChangeAgree(t *testing.T) {
	for change, want := range map[string][]string{
		"alias-replace":   {"replace sales (was orders) protected destroys"},
		"azure-import":    {"replace core protected imports destroys"},
		"gone-refresh":    {"create orders"},
		"hidden-delete":   {"replace settings destroys", "delete orders destroys"},
		"provider-change": {"replace flags destroys", "replace orders destroys", "replace cluster destroys"},
	} {
		for _, file := range []string{"digest.json", "events.jsonl", "plan.json"} {
			t.Run(change+"/"+file, func(t *testing.T) {
				state := mustState(t, recording(t, "changes/"+change+"/state.json"))
				wantChanges(t, mustRead(t, recording(t, "changes/"+change+"/"+file), state), want...)
			})
		}
	}
}

func TestStateNamesWhatADigestHides(t *testing.T) {
	text := recording(t, "chart-emptied.json")
	if p := mustRead(t, text, nil); p.Unlisted != 4 || len(p.Steps) != 8 {
		t.Errorf("alone: %d steps and %d unlisted, want 8 and 4", len(p.Steps), p.Unlisted)
	}
	for _, name := range []string{"export.json", "checkpoint.json"} {
		if p := mustRead(t, text, mustState(t, recording(t, name))); p.Unlisted != 0 || len(p.Steps) != 13 {
			t.Errorf("with %s: %d steps and %d unlisted, want 13 and 0", name, len(p.Steps), p.Unlisted)
		}
	}
	if p := mustRead(t, recording(t, "chart-emptied.events.jsonl"), nil); p.Unlisted != 0 || len(p.Steps) != 12 {
		t.Errorf("events: %d steps and %d unlisted, want 12 and 0", len(p.Steps), p.Unlisted)
	}
}

func TestOnlyADigestThatDeletesFirstMayHideDeletes(t *testing.T) {
	for name, want := range map[string]bool{
		"changes/hidden-delete/digest.json":  true,
		"changes/hidden-delete/events.jsonl": false,
		"unprotect-and-replace.json":         false,
	} {
		if got := mustRead(t, recording(t, name), nil).MayHideDeletes; got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARefreshShowsAHiddenDeleteWithoutTheState(t *testing.T) {
	wantChanges(t, mustRead(t, recording(t, "changes/hidden-delete/refreshed.json"), nil), "replace settings destroys", "delete orders destroys")
}

func TestAHiddenDeleteIsNeverGuessed(t *testing.T) {
	dependent := `, "dependencies": ["` + prefix + `aws:s3/bucket:Bucket::logs"]`
	state := mustState(t, export(bucket("logs", "1", ""), bucket("a", "2", dependent), bucket("b", "3", dependent)))
	replace := step("replace", `"oldState": `+bucket("logs", "1", `, "pendingReplacement": true`))

	wantChanges(t, mustRead(t, digest(`"same": 2`, replace), state), "replace logs destroys")
	_, err := preview.Read(bytes.NewReader(digest(`"same": 1`, replace)), state)
	wantError(t, err, "--show-replacement-steps")
}

func TestALeftoverIsDeletedBesideItsSuccessor(t *testing.T) {
	old, live := bucket("logs", "1", `, "delete": true`), bucket("logs", "2", "")
	state := mustState(t, export(live, old))
	listed := digest("", step("same", `"oldState": `+live), step("delete-replaced", `"oldState": `+old))
	plan := `{"resourcePlans": {"` + prefix + `aws:s3/bucket:Bucket::logs": {"goal": {}, "steps": ["same", "delete-replaced"]}}}`
	for _, p := range []*preview.Preview{
		mustRead(t, listed, nil), mustRead(t, listed, state), mustRead(t, digest(`"same": 1`), state), mustRead(t, []byte(plan), state),
	} {
		wantChanges(t, p, "delete logs leftover destroys")
		if len(p.Steps) != 2 {
			t.Errorf("got %d steps, want the leftover and the live resource", len(p.Steps))
		}
	}
}

func TestWhatIsKeptIsNotDestroyed(t *testing.T) {
	wantChanges(t, mustRead(t, recording(t, "retained-delete.json"), nil), "delete kept")
	wantChanges(t, mustRead(t, recording(t, "refresh-only.json"), nil), "discard orders")
	wantChanges(t, mustRead(t, recording(t, "destroy-refresh.json"), nil), "delete kept destroys", "delete gone-prod destroys")

	external := `"oldState": ` + bucket("logs", "1", `, "external": true`)
	wantChanges(t, mustRead(t, digest("", step("replace", external), step("discard-replaced", external)), nil), "replace logs")
	wantChanges(t, mustRead(t, digest("", step("discard", external)), nil), "discard logs")
}

func TestEveryKindOfReplacementDestroys(t *testing.T) {
	for _, op := range []string{"replace", "create-replacement", "read-replacement", "import-replacement", "delete-replaced"} {
		p := mustRead(t, digest("", step(op, `"oldState": `+bucket("logs", "1", ""))), nil)
		if len(p.Steps) != 1 || !p.Steps[0].Destroys() {
			t.Errorf("%s: got %q", op, changes(p))
		}
	}
}

func TestAPlanIsJoinedWithTheInputsInTheState(t *testing.T) {
	p := mustRead(t, recording(t, "unprotect-and-replace.plan.json"), mustState(t, recording(t, "export.json")))
	wantChanges(t, p, "replace ledger protected destroys")
	ledger := p.Steps[slices.IndexFunc(p.Steps, (*preview.Step).Destroys)]
	got := []string{
		ledger.Old.Inputs.Text("spec", "storageClassName"), ledger.New.Inputs.Text("spec", "storageClassName"),
		ledger.New.Inputs.Namespace(), strings.Join(ledger.Diffs, ","),
	}
	if want := []string{"fast", "slow", "ops", "spec"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPlanShowsAChangeToANestedSecret(t *testing.T) {
	const inputs = `{"tags": {"key": "[secret]"}}`
	plan := fmt.Sprintf(`{"resourcePlans": {"%saws:s3/bucket:Bucket::logs": {"steps": ["update"], "goal": {"inputDiff": {"updates": %s}}}}}`, prefix, inputs)
	p := mustRead(t, []byte(plan), mustState(t, export(bucket("logs", "1", `, "inputs": `+inputs))))
	if !slices.Equal(p.Steps[0].Diffs, []string{"tags"}) {
		t.Errorf("got the diffs %q", p.Steps[0].Diffs)
	}
}

func TestInAPlanChildrenFollowTheirParentsAlias(t *testing.T) {
	const app, child = prefix + "acme:index:App::", prefix + "acme:index:App$aws:s3/bucket:Bucket::"
	plan := fmt.Sprintf(`{"resourcePlans": {
		"%[2]sshop-a": {"steps": ["create-replacement", "replace", "delete-replaced"], "goal": {"parent": "%[1]sshop"}},
		"%[2]sshop-b": {"steps": ["same"], "goal": {"parent": "%[1]sshop"}},
		"%[1]sshop": {"steps": ["same"], "goal": {"aliases": ["%[1]sweb"]}}}}`, app, child)
	state := export(`{"urn": "`+app+`web"}`, `{"urn": "`+child+`web-a", "custom": true, "protect": true}`, `{"urn": "`+child+`web-b", "custom": true}`)
	wantChanges(t, mustRead(t, []byte(plan), mustState(t, state)), "replace shop-a (was web-a) protected destroys")
}

func TestAPlanThatDestroysNothingNeedsNoState(t *testing.T) {
	wantChanges(t, mustRead(t, recording(t, "changes/gone-refresh/plan.json"), nil), "create orders")
}

func TestSecretsAndUnknownsAreMasked(t *testing.T) {
	const secret = `{"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "\"hunter2\""}`
	text := digest("",
		step("create", `"newState": `+bucket("logs", "", `, "inputs": {"a": [`+secret+`], "b": "04da6b54-80e4-46f7-96ec-b56ff0331ba9", "c": "plain"}`)),
		`{"op": "delete", "urn": "`+prefix+`kubernetes:core/v1:Secret::token", "oldState": {"id": "shop/token",
			"inputs": {"stringData": {"token": "hunter2"}}, "outputs": {"metadata": `+secret+`}}}`)
	input, _ := mustRead(t, text, nil).Input().MarshalJSON()
	if bytes.Contains(input, []byte("hunter2")) || !bytes.Contains(input, []byte(`{"a":["[secret]"],"b":"[unknown]","c":"plain"}`)) {
		t.Errorf("got %s", input)
	}
}

func TestOnlyWhatOwnsAKubernetesObjectStandsForOne(t *testing.T) {
	var kinds []string
	for _, name := range []string{"objects.json", "first-create.json"} {
		for _, step := range mustRead(t, recording(t, name), nil).Steps {
			if kind, ok := step.New.Kind(); ok && !slices.Contains(kinds, kind.GroupKind().String()) {
				kinds = append(kinds, kind.GroupKind().String())
			}
		}
	}
	want := []string{"ConfigMap", "Secret", "Stack.pulumi.com", "Namespace", "PersistentVolumeClaim", "StatefulSet.apps", "Service"}
	if !slices.Equal(kinds, want) {
		t.Errorf("got %q, want %q", kinds, want)
	}
}
