package preview_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/pulwark/pulwark/internal/limits"
	"github.com/pulwark/pulwark/internal/preview"
)

const human = "\x1b[1mPreviewing update (prod):\n\n +  pulumi:pulumi:Stack shop-prod create\n"

func recordings(t testing.TB) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS("testdata"), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasPrefix(filepath.Ext(path), ".json") {
			names = append(names, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func gzipped(text []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(text)
	_ = w.Close()
	return out.Bytes()
}

func TestCompressedAndRedirectedFilesReadTheSame(t *testing.T) {
	for name, encode := range map[string]func([]byte) []byte{
		"gzip":      gzipped,
		"zstd":      func(text []byte) []byte { return zstd.EncodeTo(nil, text) },
		"UTF-8 BOM": func(text []byte) []byte { return append([]byte("\ufeff"), text...) },
		"PowerShell": func(text []byte) []byte {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
			return text
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := mustState(t, encode(recording(t, "checkpoint.json")))
			wantChanges(t, mustRead(t, encode(recording(t, "unprotect-and-replace.plan.json")), state), "replace ledger protected destroys")
		})
	}
}

func TestPulumisFilesAreToldFromOthers(t *testing.T) {
	for _, name := range recordings(t) {
		if text := recording(t, name); !preview.Recognize(text[:min(len(text), preview.HeadBytes)]) {
			t.Errorf("%s is not recognized", name)
		}
	}
	for head, want := range map[string]bool{
		human:                                    true,
		`{"config": {"a": "long …`:               true,
		`{"result": "succeeded", "duration": 1}`: true,
		"warning: a new version is out\n{\n    \"steps\": [":                    true,
		`{"kind": "Exception", "spec": {"subjects": [{"urn": "urn:pulumi:"}]}}`: false,
		`{"steps": [{"name": "a build step"}]}`:                                 false,
		`{"version": "1.0.0", "config": {}}`:                                    false,
		"kind: ConfigMap\ndata:\n  log: |\n    Previewing update (prod):\n":     false,
		"": false,
	} {
		if preview.Recognize([]byte(head)) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}

func TestWhatCannotBeJudgedIsRefusedWithItsCause(t *testing.T) {
	whole, events := string(recording(t, "chart-emptied.json")), string(recording(t, "chart-emptied.events.jsonl"))
	unfinished, _, _ := strings.Cut(events, `{"sequence":32`)
	create := func(inputs string) string {
		return string(digest("", step("create", `"newState": {"inputs": {"a": `+inputs+`}}`)))
	}
	for _, c := range []struct{ name, text, cause string }{
		{"a failed preview", string(recording(t, "failed-preview.json")), "failed, so its steps are incomplete. Pulumi said: \"Preview failed: resource"},
		{"a failed stream", strings.Replace(events, "succeeded", "canceled", 1), "the preview failed"},
		{"a stream without its summary", unfinished, "cut short"},
		{"a second run without its summary", events + unfinished, "cut short"},
		{"a stream cut within a line", events[:len(events)/2], "cut short"},
		{"half a digest", whole[:len(whole)/2], "cut short"},
		{"half an archive", string(gzipped([]byte(whole))[:500]), "cut short"},
		{"a cancelled digest", `{"steps": []}`, "cut short"},
		{"a filtered digest", string(digest(`"delete": 1`)), "counts 1 to delete, and its steps list 0"},
		{"two digests", whole + whole, "more text follows"},
		{"a digest and an error", whole + "error: oops", "more text follows"},
		{"a warning and a digest", "warning: old\n{\n    \"steps\": []}", "2>&1"},
		{"two formats", `{"steps": [], "resourcePlans": {}}`, "mixes"},
		{"nothing", " \n", "empty"},
		{"the human-readable preview", human, "pulumi preview --json"},
		{"the summary", `{"result": "succeeded", "duration": 1}`, "--output json"},
		{"state", string(recording(t, "export.json")), "--state"},
		{"a destructive plan", string(recording(t, "unprotect-and-replace.plan.json")), "add --state"},
		{"other JSON", `{"name": "shop"}`, "not a Pulumi preview"},
		{"other text", "name: shop", "not one of Pulumi's"},
		{"a repeated key", `{"steps": [], "steps": []}`, "repeats a key"},
		{"malformed JSON", `{"steps": [}`, "malformed"},
		{"a wrong type", `{"steps": [{"oldState": {"protect": "hunter2"}}]}`, `"/steps/0/oldState/protect" does not hold`},
		{"steps that are no list", `{"steps": {}}`, `"/steps" does not hold`},
		{"a bad URN", `{"steps": [{"op": "same", "urn": "logs"}]}`, `"logs" is not a URN`},
		{"a new operation", string(digest("", step("shred", `"oldState": {}`))), `"shred"`},
		{"a delete of nothing known", string(digest("", step("delete", `"oldState": null`))), "does not say what that resource is"},
		{"deep inputs", create(strings.Repeat("[", limits.Depth) + strings.Repeat("]", limits.Depth)), "nested deeper"},
		{"inputs too deep to scan", create(strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)), "nested deeper"},
		{"a repeated key in inputs", create(`1, "a": 2`), "repeats a key"},
		{"a fault in the first of many steps", string(digest("", append([]string{step("shred", `"oldState": {}`)}, creates(3000)...)...)), `"shred"`},
		{"a fault in the last of many steps", string(digest("", append(creates(3000), step("shred", `"oldState": {}`))...)), `"shred"`},
		{"a huge step", create(`"` + strings.Repeat("x", limits.PulumiResourceBytes+1<<20) + `"`), "larger than the limit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := preview.Read(strings.NewReader(c.text), nil)
			wantError(t, err, c.cause)
		})
	}
}

// creates spells the steps of buckets that are each tagged with their own name.
func creates(n int) []string {
	steps := make([]string, n)
	for i := range steps {
		steps[i] = strings.ReplaceAll(step("create", `"newState": {"inputs": {"tags": {"Name": "logs"}, "rules": ["logs", 1]}}`), "logs", fmt.Sprint("b", i))
	}
	return steps
}

func TestEachOfManyStepsKeepsItsOwnInputs(t *testing.T) {
	const n = 5000
	steps := mustRead(t, digest("", creates(n)...), nil).Steps
	if len(steps) != n {
		t.Fatalf("got %d steps", len(steps))
	}
	for _, step := range steps {
		if got, want := step.New.Inputs.Term().String(), fmt.Sprintf(`{"rules": [%q, 1], "tags": {"Name": %[1]q}}`, step.URN.Name()); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestStateThatDoesNotFitIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		string(recording(t, "no-changes.json")):                    "not a stack's state",
		`{"version": 5, "deployment": {}}`:                         "version 5",
		string(export(bucket("a", "1", ""), bucket("a", "2", ""))): "twice",
	} {
		_, err := preview.ReadState(strings.NewReader(text))
		wantError(t, err, cause)
	}
	other := mustState(t, export(bucket("logs", "1", "")))
	for _, name := range []string{"no-changes.json", "unprotect-and-replace.plan.json"} {
		_, err := preview.Read(bytes.NewReader(recording(t, name)), other)
		wantError(t, err, "the state is that of shop/prod, but the preview is of ops/prod")
	}
	_, err := preview.Read(bytes.NewReader(recording(t, "unprotect-and-replace.plan.json")), mustState(t, export()))
	wantError(t, err, "not in the state")
}

func TestANewStackHasAnEmptyState(t *testing.T) {
	for _, text := range []string{`{"version": 3, "deployment": null}`, `{"version": 4, "checkpoint": {"stack": "prod"}}`} {
		if p := mustRead(t, recording(t, "first-create.json"), mustState(t, []byte(text))); len(p.Steps) != 12 {
			t.Errorf("%s: got %d steps", text, len(p.Steps))
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, change := range []string{"alias-replace", "azure-import", "hidden-delete"} {
		for _, file := range []string{"digest.json", "events.jsonl", "plan.json"} {
			f.Add(recording(f, "changes/"+change+"/"+file), recording(f, "changes/"+change+"/state.json"))
		}
	}
	f.Add(digest("", step("delete", `"oldState": `+bucket("logs", "1", ""))), gzipped(export(bucket("logs", "1", ""))))
	f.Fuzz(func(t *testing.T, text, stateText []byte) {
		state, _ := preview.ReadState(bytes.NewReader(stateText))
		p, err := preview.Read(bytes.NewReader(text), state)
		if err != nil {
			return
		}
		seen := map[string]bool{}
		for _, step := range p.Steps {
			if !step.Leftover && seen[string(step.URN)] {
				t.Errorf("%s has two steps", step.URN)
			}
			seen[string(step.URN)] = seen[string(step.URN)] || !step.Leftover
			if (step.Op == "delete" || step.Op == "replace") && step.Old == nil {
				t.Errorf("%s of %s has no old state", step.Op, step.URN)
			}
		}
		if !p.Input().Exists() {
			t.Error("no input")
		}
	})
}

// A preview that is cut anywhere either fails or still has every step.
func FuzzCutShort(f *testing.F) {
	names := []string{"chart-emptied.json", "chart-emptied.events.jsonl"}
	f.Add(uint8(0), uint16(9000))
	f.Add(uint8(1), uint16(50830))
	f.Fuzz(func(t *testing.T, which uint8, length uint16) {
		whole := recording(t, names[int(which)%len(names)])
		head := whole[:min(int(length), len(whole))]
		preview.Recognize(head)
		if p, err := preview.Read(bytes.NewReader(head), nil); err == nil {
			wantChanges(t, p, changes(mustRead(t, whole, nil))...)
		}
	})
}
