package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/engine"
)

type (
	junitSuites struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Cases    []junitCase `xml:"testcase"`
		Output   string      `xml:"system-out"`
	}
	junitCase struct {
		Class   string        `xml:"classname,attr"`
		Name    string        `xml:"name,attr"`
		File    string        `xml:"file,attr,omitempty"`
		Line    int           `xml:"line,attr,omitempty"`
		Failure *junitOutcome `xml:"failure"`
		Skipped *junitOutcome `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitOutcome struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// writeJUnit makes a test case of each finding. Only a denial fails.
func writeJUnit(w io.Writer, report Report) error {
	counts := report.summary()
	suite := junitSuite{Name: "pulwark", Failures: counts.Deny, Skipped: counts.Excepted}
	suite.Output = strings.Join(append(convert(report.Notes, Plain), counts.String()), "\n")

	uses := map[[2]string]int{}
	for _, f := range slices.Concat(report.Findings, report.Excepted) {
		name := cmp.Or(strings.TrimSpace(f.subject()+" "+f.Field.String()), f.Rule)
		// Consumers keep one case of each class and name.
		key := [2]string{f.Rule, name}
		if uses[key]++; uses[key] > 1 {
			name = fmt.Sprintf("%s (%d)", name, uses[key])
		}
		testCase := junitCase{Class: Plain(f.Rule), Name: Plain(name), File: Plain(f.File), Line: f.Line}
		switch {
		case f.ExceptedBy != "":
			testCase.Skipped = &junitOutcome{Message: "excepted by " + Plain(f.ExceptedBy)}
		case f.Action == engine.Deny:
			testCase.Failure = &junitOutcome{Message: Plain(f.Message), Text: f.sentence()}
		default:
			testCase.Output = string(f.Action) + ": " + f.sentence()
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	if len(suite.Cases) == 0 { // consumers take a report with no case for a failed run
		suite.Cases = []junitCase{{Class: "pulwark", Name: "no findings"}}
	}
	suite.Tests = len(suite.Cases)

	data, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}
