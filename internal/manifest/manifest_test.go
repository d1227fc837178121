package manifest

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/limits"
)

const (
	cleanStack = `apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: api
  labels: {team: café}
spec:
  stack: prod
  destroyOnFinalize: true
`
	stackJSON     = `{"apiVersion":"pulumi.com/v1","kind":"Stack","metadata":{"labels":{"team":"café"},"name":"api"},"spec":{"destroyOnFinalize":true,"stack":"prod"}}`
	namespaceJSON = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`
	cleanFile     = cleanStack + "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n"
)

func read(t *testing.T, text string, options Options) []Document {
	t.Helper()
	documents, err := Read("f.yaml", strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

func refusal(t *testing.T, text string, options Options) string {
	t.Helper()
	documents, err := Read("f.yaml", strings.NewReader(text), options)
	if err == nil || documents != nil {
		t.Fatalf("got %d documents and error %v, want only an error", len(documents), err)
	}
	return err.Error()
}

func encoded(documents []Document) []string {
	var texts []string
	for _, d := range documents {
		texts = append(texts, string(document.Encode(d.Object.Term())))
	}
	return texts
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	out, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return out
}

var savedForms = map[string]string{
	"clean":                 cleanFile,
	"byte order mark":       "\ufeff" + cleanFile,
	"CRLF":                  strings.ReplaceAll(cleanFile, "\n", "\r\n"),
	"UTF-16 by PowerShell":  utf16(strings.ReplaceAll(cleanFile, "\n", "\r\n"), unicode.LittleEndian, unicode.UseBOM),
	"UTF-16 big-endian":     utf16(cleanFile, unicode.BigEndian, unicode.UseBOM),
	"no last newline":       strings.TrimSpace(cleanFile),
	"empty documents":       "---\n---\n# nothing\n---\nnull\n---\n" + cleanFile + "---\n\n",
	"document end":          strings.Replace(cleanFile, "---", "...\n--- # next", 1) + "...\n",
	"YAML 1.1 boolean":      strings.Replace(cleanFile, "true", "yes", 1),
	"Helm output":           "---\n# Source: c/templates/a.yaml\n" + strings.Replace(cleanFile, "---\n", "  envRefs:\n---\n# Source: c/templates/b.yaml\n", 1) + "  annotations:\n",
	"Kubernetes output":     cleanFile + "  creationTimestamp: null\n",
	"anchors and merges":    "kind: List\nshared: &s {stack: dev, destroyOnFinalize: true}\nitems:\n- {apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: api, labels: {team: café}}, spec: {<<: *s, stack: prod}}\n- " + namespaceJSON,
	"flow style":            cleanStack + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}",
	"JSON stream":           stackJSON + "\n\t" + namespaceJSON,
	"JSON between ---":      stackJSON + "\n---\n" + namespaceJSON,
	"JSON array":            "[\n" + stackJSON + ",\n" + namespaceJSON + "]",
	"JSON escapes":          strings.NewReplacer("/", `\/`, "é", `\u00e9`).Replace(stackJSON) + namespaceJSON,
	"JSON List":             `{"apiVersion":"v1","items":[` + stackJSON + "," + namespaceJSON + `],"kind":"List"}`,
	"nested and typed List": `{"kind":"List","items":[` + stackJSON + `,{"apiVersion":"v1","kind":"NamespaceList","items":[{"metadata":{"name":"shop"}}]}]}`,
	"empty Lists":           "kind: List\nitems: []\n---\nkind: List\nitems:\n---\n" + cleanFile,
	"open line of 4096":     strings.Replace(cleanFile, "shop\n", "shop"+strings.Repeat(" ", 4096-len("  name: shop")), 1),
}

func TestFilesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	for name, text := range savedForms {
		t.Run(name, func(t *testing.T) {
			for _, options := range []Options{{}, {SkipOthers: true}} {
				if got := encoded(read(t, text, options)); !slices.Equal(got, []string{stackJSON, namespaceJSON}) {
					t.Errorf("with %+v, got %s", options, got)
				}
			}
		})
	}
}

func TestAFieldIsFoundOnItsLineOrThatOfItsNearestAncestor(t *testing.T) {
	const list = `# one
---
---
kind: List
shared: &shared
  stack: prod
items:
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata: {name: api}
  spec:
    <<: *shared
    targets:
    - a
    - b
`
	const stream = namespaceJSON + `

{"kind": "List", "items": [
  {
    "apiVersion": "pulumi.com/v1", "kind": "Stack", "metadata": {"name": "api"},
    "spec":
    {
      "stack": "prod",
      "targets": ["a",
        "b"]}}]}`
	for text, lines := range map[string]map[string]int{
		list:                                    {"": 8, "spec": 11, "spec.stack": 6, "spec.targets[1]": 15, "spec.targets[2]": 13, "spec.refresh": 11, "status.x": 8},
		stream:                                  {"": 4, "spec": 6, "spec.stack": 8, "spec.targets[1]": 10, "spec.targets[2]": 9, "spec.stack.x": 8, "status.x": 4},
		savedForms["UTF-16 by PowerShell"]:      {"": 10, "metadata.name": 13},
		savedForms["empty documents"]:           {"": 16, "metadata.name": 19},
		"\n\n" + savedForms["JSON between ---"]: {"": 5, "metadata.name": 5},
	} {
		documents := read(t, text, Options{})
		last := documents[len(documents)-1]
		for field, want := range lines {
			var path document.Path
			if field != "" {
				path = document.ParsePath(field, last.Object.Term())
			}
			if got := last.LineOf(path); got != want {
				t.Errorf("%q is on line %d, want %d, in\n%s", field, got, want, text)
			}
		}
	}
}

func TestBrokenTextIsRefusedWithItsLineAndWithoutItsValues(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{cleanFile + "  labels: hunter2: x\n", "f.yaml:14: not valid YAML: mapping values are not allowed"},
		{cleanStack + "  backend: *hunter2\n", "f.yaml:9: not valid YAML: an alias names no anchor"},
		{cleanStack + "  backend: !!int hunter2\n", "f.yaml:1: a value in this document has no JSON form"},
		{cleanStack + "  config: {~: hunter2}\n", "f.yaml:9: a key must be text"},
		{cleanStack + "  config: {<<: hunter2}\n", "f.yaml:1: not valid YAML: map merge requires"},
		{cleanStack + "  config: &a [hunter2, *a]\n", "f.yaml:9: an anchor contains itself"},
		{cleanStack + "  stack: hunter2\n", `f.yaml:9: duplicate key "stack"`},
		{cleanStack + cleanStack, `f.yaml:9: duplicate key "apiVersion": is a --- missing`},
		{cleanStack + "--- hunter2\n", "f.yaml:9: only a comment may follow ---"},
		{cleanStack + "---\nhunter2\n", "f.yaml:10: want an object"},
		{cleanStack + "  backend: {{ .Values.hunter2 }}\n", "render it first"},
		{"```yaml\n" + cleanStack + "```", "take out the Markdown fence"},
		{"// a note\n{\n  \"kind\": \"Stack\"\n}", "take out the // comment"},
		{"// a note\n{\"kind\":\"Stack\"}", "take out the // comment"},
		{strings.ReplaceAll(cleanStack, "  ", "\t"), "indent with spaces, not tabs"},
		{strings.Replace(cleanStack, ": ", ":\u00a0", 1), "non-breaking space"},
		{"{\n// hunter2\n}", "f.yaml:2: not valid JSON: look for a comment"},
		{cleanStack + "...\nkind: hunter2\n", "not valid YAML"},
		{strings.ReplaceAll(cleanFile, "\n", "\r"), "f.yaml:9: kubectl would drop the document that starts here"},
		{strings.ReplaceAll(cleanFile, "é", "\xe9"), "not valid YAML: invalid trailing UTF-8"},
		{utf16(cleanFile, unicode.LittleEndian, unicode.IgnoreBOM), "not valid YAML: control characters"},
		{"kind: List\nitem: [hunter2]\n", "f.yaml:1: a List needs items"},
		{"{\"a\": 1,\n\"b\": hunter2}", "f.yaml:2: not valid JSON"},
		{"{\"a\": 1,\n\"a\": \"hunter2\"}", `f.yaml:2: duplicate key "a"`},
		{"{\"a\":\n\"hunter2\"", "the JSON is cut short"},
		{stackJSON + "\n}", "f.yaml:2: not valid JSON"},
	} {
		if got := refusal(t, test.text, Options{}); !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %q, want %q and no value", got, test.want)
		}
	}
}

func TestOnlyAFolderWalkPassesOverOtherToolsFiles(t *testing.T) {
	for _, text := range []string{
		"apiVersion: v2\nname: chart\nversion: 1.0.0\n",
		"replicas: 2\n",
		"kind: DaemonSet\nimage: nginx\n",
		"- op: add\n  path: /kind\n",
		"{\n// a comment\n\"strict\": true}",
	} {
		if documents := read(t, text, Options{SkipOthers: true}); len(documents) > 0 {
			t.Errorf("%q gave %s", text, encoded(documents))
		}
		refusal(t, text, Options{})
	}
	for _, text := range []string{
		strings.Replace(cleanStack, "kind: Stack\n", "", 1),
		strings.Replace(cleanStack, "apiVersion", "APIVersion", 1),
		cleanStack + "\tbroken",
		utf16(cleanFile, unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		refusal(t, text, Options{SkipOthers: true})
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	laughs := []string{"a0: &a0 [x, x]"}
	for i := 1; i < 40; i++ {
		laughs = append(laughs, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]", i, i-1))
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, test := range []struct{ text, want string }{
		{strings.Join(laughs, "\n"), "aliases expanded, it holds more values"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 70) + "]", "aliases expanded, the file is larger than the limit of 64 MiB"},
		{"a: " + nested(limits.Depth+1), "nested deeper"},
		{"a: &a " + nested(150) + "\nb: " + strings.Replace(nested(150), "[]", "[*a]", 1), "nested deeper"},
		{`{"a": ` + nested(limits.Depth+1) + "}", "nested deeper"},
		{nested(maxListDepth + 1), "lists are nested deeper"},
		{"a: [" + strings.Repeat("1,", maxNodes) + "]", "600000 lines, keys and values"},
		{"a: " + strings.Repeat("x", maxDocumentBytes), "one YAML document is past the limit of 16 MiB"},
		{`{"a": "` + strings.Repeat("x", maxDocumentBytes) + `"}`, "the object is larger than the limit of 16 MiB"},
		{`{"a": [` + strings.Repeat("1,", limits.Values) + "1]}", "more values"},
	} {
		if got := refusal(t, test.text, Options{}); !strings.Contains(got, test.want) {
			t.Errorf("got %.200q, want %q", got, test.want)
		}
	}
	read(t, "a: "+nested(limits.Depth-1), Options{Unchecked: true})

	_, err := Read("f.yaml", io.LimitReader(blank{}, limits.FileBytes+1), Options{})
	if err == nil || err.Error() != "f.yaml: the file is larger than the limit of 64 MiB" {
		t.Errorf("got %v", err)
	}
}

type blank struct{}

func (blank) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte(" "), len(p))), nil }

func TestReadValueKeepsListsWhole(t *testing.T) {
	const text = `[{"items":[1],"kind":"List"}]`
	if value, err := ReadValue("f.yaml", strings.NewReader("---\n---\n"+text)); err != nil || string(document.Encode(value)) != text {
		t.Errorf("got %v, %v", value, err)
	}
}

func TestTheValueLimitHoldsForEachItemOfAList(t *testing.T) {
	item := `{"apiVersion":"v1","kind":"Thing","data":[` + strings.Repeat("1,", limits.Values/2) + "1]}"
	if got := read(t, `{"kind":"List","items":[`+item+","+item+","+item+"]}", Options{}); len(got) != 3 {
		t.Errorf("got %d items", len(got))
	}
}

func TestAThoroughlyBrokenFileGivesABoundedError(t *testing.T) {
	if got := strings.Count(refusal(t, strings.Repeat("a: 1\n---\n", 1000), Options{}), "\n") + 1; got != maxProblems {
		t.Errorf("got %d problems", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, loose bool) {
		documents, err := Read("f.yaml", strings.NewReader(text), Options{AllowUnknownFields: loose, SkipOthers: loose})
		if err != nil && !strings.HasPrefix(err.Error(), "f.yaml:") {
			t.Fatalf("the error names no file: %v", err)
		}
		for _, d := range documents {
			if d.Line < 1 || d.LineOf(Field("metadata", "name")) < 1 {
				t.Fatalf("no line for %s", encoded([]Document{d}))
			}
			again := read(t, encoded([]Document{d})[0], Options{AllowUnknownFields: loose})
			if len(again) != 1 || !again[0].Object.Term().Equal(d.Object.Term()) {
				t.Fatalf("%s reads back as %s", encoded([]Document{d}), encoded(again))
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, stacks := range []int{1, 1000, 10_000} {
		item := "- " + strings.ReplaceAll(strings.TrimSpace(cleanStack), "\n", "\n  ") + "\n"
		for _, form := range []struct{ name, text string }{
			{"yaml", strings.Repeat(cleanStack+"---\n", stacks)},
			{"yaml-list", "kind: List\nitems:\n" + strings.Repeat(item, stacks)},
			{"json-list", `{"kind":"List","items":[` + strings.Repeat(stackJSON+",\n", stacks) + "null]}"},
		} {
			b.Run(fmt.Sprintf("%s/%d", form.name, stacks), func(b *testing.B) {
				for b.Loop() {
					documents, err := Read("f.yaml", strings.NewReader(form.text), Options{})
					if err != nil || len(documents) != stacks {
						b.Fatal(len(documents), err)
					}
					for _, d := range documents {
						d.LineOf(Field("spec", "stack"))
					}
				}
			})
		}
	}
}
