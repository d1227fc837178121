package policyfile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/limits"
	"github.com/pulwark/pulwark/internal/manifest"
)

const (
	rule     = "# METADATA\n# title: Café\npackage acme.mine\n\ndeny contains `no` if data.teams.closed\n"
	policy   = "apiVersion: pulwark.dev/v1alpha1\nkind: Policy\nmetadata: {name: tenants}\nspec:\n"
	template = `apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
spec:
  crd: {spec: {names: {kind: Probe}}}
  targets: [{target: admission.k8s.gatekeeper.sh, rego: "package p\nviolation[{'msg': 1}]"}]
`
	constraint = "{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Probe, metadata: {name: probe}}"
	stack      = "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: a}}"
)

func exception(validFor time.Duration) string {
	return fmt.Sprintf("apiVersion: pulwark.dev/v1alpha1\nkind: Exception\nmetadata: {name: move}\nspec: {subjects: [{urn: u}], reason: r, expiresAt: %s}\n",
		time.Now().Add(validFor).UTC().Format(time.RFC3339))
}

type files map[string]string

// write puts the files in a new working folder.
func (f files) write(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range f {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// bundle returns the files as an archive. Writes to memory do not fail.
func (f files) bundle() string {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name])), Mode: 0o600})
		_, _ = archive.Write([]byte(f[name]))
	}
	_ = errors.Join(archive.Close(), zipped.Close())
	return out.String()
}

func load(t *testing.T, f files, paths ...string) Set {
	t.Helper()
	f.write(t)
	set, err := Load(paths)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func wantKeys(t *testing.T, got map[string]string, want ...string) {
	t.Helper()
	if keys := slices.Sorted(maps.Keys(got)); !slices.Equal(keys, want) {
		t.Errorf("got %q, want %q", keys, want)
	}
}

func wantData(t *testing.T, source engine.Source, want string) {
	t.Helper()
	if got := string(document.Encode(source.Data.Term())); got != want {
		t.Errorf("data is %s, want %s", got, want)
	}
}

func TestAFolderGivesOneLooseSourceAndOneForEachPolicy(t *testing.T) {
	set := load(t, files{
		"p/mine.rego": rule, "p/mine_test.rego": "package acme.mine_test",
		"p/data.json": `{"teams": {"closed": true}}`, "p/teams/names/data.yaml": "[a, b]",
		"p/policy.yaml":   policy + "  rules: {mine: off, stack-destroy: {mode: off}}\n---\n" + exception(time.Hour),
		"p/template.yaml": strings.ReplaceAll(template, "'", "`"), "p/a-constraint.yml": constraint,
		"p/example.yaml": stack, "p/values.yaml": "a: 1", "p/README.md": "# Rules",
		"p/suite.yaml": "{apiVersion: test.gatekeeper.sh/v1alpha1, kind: Suite}",
	}, "p", "./p/policy.yaml")
	if len(set.Sources) != 2 || set.Sources[1].Name != "tenants" {
		t.Fatalf("got %+v", set.Sources)
	}
	loose := set.Sources[0]
	wantKeys(t, loose.Spec.Modules, "p/mine.rego")
	wantKeys(t, set.Tests, "p/mine_test.rego")
	wantData(t, loose, `{"teams":{"closed":true,"names":["a","b"]}}`)
	if len(loose.Exceptions) != 1 || len(loose.Constraints) != 1 {
		t.Errorf("got %d Exceptions and %d Constraints", len(loose.Exceptions), len(loose.Constraints))
	}

	loaded, err := engine.Load(set.Sources[:1])
	if err != nil {
		t.Fatal(err)
	}
	if mine, err := loaded.Rule("mine"); err != nil || mine.Title != "Café" {
		t.Errorf("got %+v, %v", mine, err)
	}
	for id, setting := range set.Sources[1].Spec.Rules {
		if mode, _, err := setting.Read(); mode != v1alpha1.Off || err != nil {
			t.Errorf("%s has the mode %q, %v", id, mode, err)
		}
	}
}

func TestRegoSavedOnWindowsIsTheCleanText(t *testing.T) {
	windows := strings.ReplaceAll(rule, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, text := range []string{windows, "\ufeff" + rule, wide} {
		if got := load(t, files{"r.rego": text}, "r.rego").Sources[0].Spec.Modules["r.rego"]; got != rule {
			t.Errorf("got %q", got)
		}
	}
}

func TestABundleGivesItsModulesAndData(t *testing.T) {
	archive := files{
		"/.manifest": `{"revision": "1", "rego_version": 1, "file_rego_versions": {"/up.rego": 0}}`, "/data.json": "{}", "/teams/data.json": `{"closed": true}`,
		"/acme/mine.rego": rule, "./acme/mine_test.rego": "package t", "acme/._mine.rego": "\x00", "../up.rego": "package lib", "/policy.wasm": "\x00",
	}.bundle()
	set := load(t, files{"b.tar.gz": archive}, "b.tar.gz")
	wantKeys(t, set.Sources[0].Spec.Modules, "b.tar.gz/acme/mine.rego", "b.tar.gz/up.rego")
	wantKeys(t, set.Tests, "b.tar.gz/acme/mine_test.rego")
	wantData(t, set.Sources[0], `{"teams":{"closed":true}}`)
}

func TestAMistakeNamesItsFileAndCause(t *testing.T) {
	sound := files{"a.rego": rule}.bundle()
	for _, test := range []struct {
		files      files
		path, want string
	}{
		{nil, "absent", "absent: no such file"},
		{files{"p/notes.txt": ""}, "p", "p holds no Rego"},
		{files{"s.yaml": stack}, "s.yaml", "s.yaml holds no Rego"},
		{files{"e.yaml": ""}, "e.yaml", "e.yaml holds no Rego"},
		{files{"b.tgz": files{"README": "a"}.bundle()}, "b.tgz", "b.tgz holds no Rego"},
		{files{"p/a.yaml": policy + "  profil: restricted"}, "p", `p/a.yaml:5: unknown field "spec.profil": did you mean "profile"?`},
		{files{"p/a.yaml": strings.Replace(policy, "Policy", "policy", 1)}, "p", `p/a.yaml:2: unknown kind "policy"`},
		{files{"a.yaml": policy + "  rules:\n    mine: {mode: deny}"}, "a.yaml", `a.yaml:6: spec.rules.mine: mode "deny" is not one of`},
		{files{"p/a.yaml": policy, "p/b.yaml": policy}, "p", `p/b.yaml:3: Policy "tenants" is already defined in p/a.yaml`},
		{files{"e.yaml": strings.Replace(exception(time.Hour), "reason: r,", "", 1)}, "e.yaml", `e.yaml:4: Exception "move": spec.reason is required`},
		{files{"e.yaml": exception(31 * 24 * time.Hour)}, "e.yaml", "more than 30 days away"},
		{files{"c.yaml": constraint}, "c.yaml", "c.yaml:1: no ConstraintTemplate"},
		{files{"data.json": "[1]"}, "data.json", "data.json: data at the top must be an object"},
		{files{"data.yaml": "a: 1\n---\nb: 2"}, "data.yaml", "data.yaml:3: want one document"},
		{files{"p/pulwark/data.json": "1"}, "p", "data.pulwark is reserved"},
		{files{"p/data.json": `{"a": 1}`, "p/a/data.json": "2"}, "p", "p/data.json: it sets data that another file has set"},
		{files{"b.tgz": files{"b/a.rego": rule, "b/.manifest": "{}"}.bundle()}, "b.tgz", "b.tgz/b/.manifest: the manifest is not at the top"},
		{files{"b.tgz": files{"a.rego": rule, ".manifest": `{"rego_version": 2}`}.bundle()}, "b.tgz", "b.tgz/.manifest: the manifest asks for Rego v2"},
		{files{"b.tgz": files{"a.rego": rule, ".manifest": `{"file_rego_versions": {"/a.rego": 2}}`}.bundle()}, "b.tgz", "add import rego.v2 to each"},
		{files{"b.tgz": rule}, "b.tgz", "b.tgz: not a gzipped tar archive"},
		{files{"b.tgz": sound[:len(sound)-4]}, "b.tgz", "b.tgz: unexpected EOF"},
		{files{"b.tgz": files{"a.rego": rule, "pad": strings.Repeat(" ", limits.FileBytes)}.bundle()}, "b.tgz", "b.tgz: the unpacked bundle is larger than the limit of 64 MiB"},
	} {
		t.Run(test.want, func(t *testing.T) {
			test.files.write(t)
			if set, err := Load([]string{test.path}); err == nil || !strings.Contains(err.Error(), test.want) || set.Sources != nil {
				t.Errorf("got %d sources and %v", len(set.Sources), err)
			}
		})
	}
}

func TestAnExpiredExceptionLoadsAndALongerOneMayBeAllowed(t *testing.T) {
	load(t, files{"old.yaml": exception(-time.Hour), "long.yaml": exception(90 * 24 * time.Hour)}, "old.yaml")
	if set, err := LoadWithin([]string{"long.yaml"}, 100*24*time.Hour); err != nil || len(set.Sources[0].Exceptions) != 1 {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestLoadRegoLeavesOtherFilesAlone(t *testing.T) {
	files{"p/a.rego": rule, "p/data.yaml": "a: 1", "p/metadata.yaml": "kind: [", "p/c.yaml": constraint}.write(t)
	set, err := LoadRego([]string{"p", "p/c.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	wantKeys(t, set.Sources[0].Spec.Modules, "p/a.rego")
	wantData(t, set.Sources[0], `{"a":1}`)
}

func FuzzFile(f *testing.F) {
	names := []string{"a.yaml", "a.rego", "a.tgz", "a/data.yaml"}
	f.Add(uint8(0), policy+"  rules: {a: off, b: {mode: warn, parameters: {c: 1}}}\n---\n"+exception(time.Hour)+"---\n"+template+"---\n"+constraint)
	f.Add(uint8(1), rule)
	f.Add(uint8(2), files{"a.rego": rule, "b/data.json": "[1]"}.bundle())
	f.Add(uint8(3), "a: [1]")
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		name, l := names[int(which)%len(names)], newLoader(time.Hour*2)
		_, err := l.file(manifest.File{Path: name, Named: true}, name, strings.NewReader(text))
		if _, err = l.finish(err); err != nil && !strings.HasPrefix(err.Error(), name) {
			t.Fatalf("the error names no file: %v", err)
		}
	})
}
