package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/opa/v1/ast"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func sample() Report {
	api := v1alpha1.Subject{Kind: "Stack", Namespace: "shop", Name: "api"}
	web := v1alpha1.Subject{Kind: "Stack.pulumi.com", Namespace: "blog", Name: "web"}
	orders := v1alpha1.Subject{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "orders"}
	field := func(name string) document.Path { return document.Path{ast.String("spec"), ast.String(name)} }
	now := time.Date(2030, time.January, 31, 12, 0, 0, 0, time.UTC)
	return Report{
		Checked: 4,
		Findings: []Finding{
			{engine.Finding{Rule: "deprecated-field", Action: engine.Warn, Subject: web, Field: field("envs"), Message: "envs is deprecated", Fix: "use envRefs"}, "./my stacks/web.yaml", 9},
			{engine.Finding{Rule: "stack-destroy", Action: engine.Deny, Subject: api, Message: "deleting it would destroy acme/api/prod", Fix: "To DESTROY it: kubectl -n shop label stack api pulwark.dev/protect=false"}, "api.yaml", 1},
			{engine.Finding{Rule: "require-refresh", Action: engine.Audit, Subject: api, Field: field("refresh"), Message: "refresh is off"}, "", 0},
			{engine.Finding{Rule: "mass-delete", Action: engine.Deny, Message: "21 resources would be deleted"}, "preview.json", 0},
		},
		Excepted: []Finding{
			{engine.Finding{Rule: "protected-delete", Action: engine.Deny, Subject: orders, Message: "it is protected", Fix: "ask for an Exception", ExceptedBy: "move-orders"}, "orders.yaml", 3},
		},
		Losses: []string{"PersistentVolumeClaim shop/orders, replaced"},
		Notes:  []string{"not allowed to list persistentvolumes"},
		Titles: map[string]string{"stack-destroy": "Armed Stacks are not deleted by accident"},
		Estate: &Estate{
			Cluster: "prod", Time: now,
			Objects: []Object{{orders, Protected, "shop/api"}, {api, Guarded, ""}, {web, Disposable, ""}},
			Armed:   []ArmedStack{{api, "acme/api/prod", Guarded, []string{"ServiceAccount deployer"}}, {web, "acme/web/dev", Disposable, nil}},
			Exceptions: []v1alpha1.Exception{{
				Name: "move-orders", Annotations: map[string]string{v1alpha1.AuthorAnnotation: "admin"},
				Spec: v1alpha1.ExceptionSpec{Subjects: []v1alpha1.Subject{orders}, Reason: "new storage class", ExpiresAt: metav1.NewTime(now.Add(time.Hour))},
			}},
		},
	}
}

// everywhere returns a report that has the same text in every place that takes text.
func everywhere(text string) Report {
	subject := v1alpha1.Subject{Kind: text, Namespace: text, Name: text}
	finding := Finding{engine.Finding{Rule: text, Action: engine.Deny, Subject: subject, Field: document.Path{ast.String(text)}, Message: text, Fix: text + ": kubectl " + text}, text, 1}
	excepted := finding
	excepted.ExceptedBy = text
	return Report{
		Findings: []Finding{finding}, Excepted: []Finding{excepted},
		Losses: []string{text}, Notes: []string{text}, Titles: map[string]string{text: text},
		Estate: &Estate{
			Cluster: text,
			Objects: []Object{{subject, Guarded, text}},
			Armed:   []ArmedStack{{subject, text, Guarded, []string{text}}},
			Exceptions: []v1alpha1.Exception{{
				Name: text, Annotations: map[string]string{v1alpha1.AuthorAnnotation: text},
				Spec: v1alpha1.ExceptionSpec{Subjects: []v1alpha1.Subject{subject}, Rules: []string{text}, Reason: text},
			}},
		},
	}
}

func written(t *testing.T, format string, report Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, format, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEachFormatMatchesItsGoldenFile(t *testing.T) {
	for _, format := range Formats {
		wantGolden(t, "full."+format, written(t, format, sample()))
		wantGolden(t, "clean."+format, written(t, format, Report{Checked: 1}))
	}
	wantGolden(t, "unruly.html", written(t, "html", everywhere(unruly))) // test/browser opens the pages
}

func wantGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%s (rewrite it with -update): %v\n%s", path, err, diff)
	}
}

const unruly = "<b>]]>\"\x1b[2J\u009b\u202e\x00\xff\t\r\n::error::%0A,[x](y)"

func TestControlCharactersStayTextInEveryFormat(t *testing.T) {
	for _, format := range Formats {
		got := written(t, format, everywhere(unruly))
		if at := strings.IndexFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }); at >= 0 {
			t.Errorf("%s holds %.20q", format, got[at:])
		}
		if lines, want := strings.Count(got, "\n"), strings.Count(written(t, format, everywhere("a")), "\n"); lines != want {
			t.Errorf("%s has %d lines, want %d", format, lines, want)
		}
	}
}

func TestMarkupStaysTextInEveryFormat(t *testing.T) {
	report := everywhere(strings.ToValidUTF8(unruly, ""))
	message := report.Findings[0].Message

	var asJSON jsonReport
	if err := json.Unmarshal([]byte(written(t, "json", report)), &asJSON); err != nil || asJSON.Findings[0].Message != message {
		t.Errorf("JSON gives %+v, %v", asJSON.Findings, err)
	}
	var asXML junitSuites
	if err := xml.Unmarshal([]byte(written(t, "junit", report)), &asXML); err != nil || asXML.Suite.Cases[0].Failure.Message != Plain(message) {
		t.Errorf("JUnit gives %+v, %v", asXML.Suite.Cases, err)
	}
	var asSARIF sarifLog
	if err := json.Unmarshal([]byte(written(t, "sarif", report)), &asSARIF); err != nil || strings.Contains(asSARIF.Runs[0].Results[0].Message.Text, "[x](y)") {
		t.Errorf("SARIF gives %+v, %v", asSARIF.Runs, err)
	}
	if page := written(t, "html", report); strings.Contains(page, "<b>]]") || !strings.Contains(page, "&lt;b&gt;]]") {
		t.Errorf("the page is\n%s", page)
	}
	if got := written(t, "github", everywhere("a,b::%0A")); !strings.HasPrefix(got, "::error file=a%2Cb%3A%3A%250A,line=1,title=a%2Cb%3A%3A%250A::a,b::%250A ") {
		t.Errorf("GitHub gets %s", got)
	}
}

func TestJUnitKeepsFindingsOnOneFieldApart(t *testing.T) {
	twice := sample().Findings[0]
	if got := written(t, "junit", Report{Findings: []Finding{twice, twice}}); !strings.Contains(got, `name="Stack blog/web spec.envs (2)"`) {
		t.Errorf("got %s", got)
	}
}

func TestOnlyATerminalGetsColour(t *testing.T) {
	var out bytes.Buffer
	writeText(&out, sample(), true)
	if want := "\x1b[1;31m  - PersistentVolumeClaim shop/orders, replaced\x1b[0m\n"; !strings.Contains(out.String(), want) {
		t.Errorf("got %q", out.String())
	}

	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("no terminal to write to: %v", err)
	}
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	if !paletteFor(terminal) || paletteFor(&out) {
		t.Error("want colour on a terminal and nowhere else")
	}
	t.Setenv("NO_COLOR", "1")
	if paletteFor(terminal) {
		t.Error("NO_COLOR is not heeded")
	}
}

func TestOnlyADenialThatNoExceptionCoversDenies(t *testing.T) {
	report := sample()
	if !report.Denied() {
		t.Error("a denial does not deny")
	}
	if report.Findings = report.Findings[:1]; report.Denied() {
		t.Error("a warning or an excepted denial denies")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestAFailedWriteOrAnUnknownFormatIsAnError(t *testing.T) {
	for _, format := range Formats {
		if err := Write(fullDisk{}, format, sample()); !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s gives %v", format, err)
		}
	}
	if err := Write(new(bytes.Buffer), "yaml", Report{}); err == nil || !strings.Contains(err.Error(), "text, json") {
		t.Errorf("got %v", err)
	}
}
