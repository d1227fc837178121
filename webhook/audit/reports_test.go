package audit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	corev1 "k8s.io/api/core/v1"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

func withFindings(n int, finding engine.Finding) []*Object {
	objects := make([]*Object, n)
	for i := range objects {
		objects[i] = &Object{Reference: corev1.ObjectReference{Name: strings.Repeat("n", 253)}}
		objects[i].Findings = []engine.Finding{finding}
	}
	return objects
}

func TestAFullReportKeepsTheGravestAndCountsAll(t *testing.T) {
	objects := append(withFindings(1000, engine.Finding{Action: engine.Audit}), withFindings(1, engine.Finding{Action: engine.Deny, Failed: true})...)
	report := newReport(append(objects, withFindings(1, engine.Finding{Action: engine.Deny})...))
	if len(report.Results) != mostResults || report.Results[0].Result != resultFail || report.Results[1].Result != resultError {
		t.Errorf("%d results begin with %v", len(report.Results), report.Results[:2])
	}
	if summary := report.Summary; summary.Fail != 1 || summary.Error != 1 || summary.Warn != 1000 {
		t.Errorf("the summary is %+v", summary)
	}
}

func TestNoTextMakesAReportTooLargeToStoreOrSteersATerminal(t *testing.T) {
	for _, unit := range []string{"a", "<", "\x1b", "界", "\xff"} {
		text := strings.Repeat(unit, 2000)
		finding := engine.Finding{Message: text, Fix: text, ExceptedBy: text, Field: document.Path{ast.String(text)}}
		data, err := json.Marshal(newReport(withFindings(mostResults, finding)))
		if err != nil || len(data) > 1<<20 || strings.Contains(string(data), `"\u001b`) {
			t.Errorf("%q gives %d bytes (%v): %.300s", unit, len(data), err, data)
		}
	}
}
