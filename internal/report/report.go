// Package report writes findings for people and for tools. Names and messages come from
// users' objects, so every format keeps their markup and control characters as text.
package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pulwark/pulwark/internal/engine"
)

// Finding is a finding and, if its object came from a file, where it was written.
type Finding struct {
	engine.Finding

	File string
	Line int
}

// Report is the outcome of a check or an audit. Formats keep its order.
type Report struct {
	Findings []Finding
	// Excepted are the findings that an Exception let pass.
	Excepted []Finding
	// Checked counts the objects and previews that were judged.
	Checked int
	// Losses are what a preview would destroy.
	Losses []string
	// Notes say what else the reader should know, such as what could not be read.
	Notes []string
	// Titles are those of the rules, by id.
	Titles map[string]string
	// Estate is set by an audit.
	Estate *Estate
}

// Formats are the names that Write takes.
var Formats = []string{"text", "json", "sarif", "junit", "github", "html"}

// Write writes a report in one of the Formats. Text is coloured when w is a terminal.
func Write(w io.Writer, format string, report Report) error {
	out := bufio.NewWriter(w) // keeps the first error for Flush
	var err error
	switch format {
	case "text":
		writeText(out, report, paletteFor(w))
	case "json":
		err = writeJSON(out, report)
	case "sarif":
		err = writeSARIF(out, report)
	case "junit":
		err = writeJUnit(out, report)
	case "github":
		writeGitHub(out, report)
	case "html":
		err = writeHTML(out, report)
	default:
		err = fmt.Errorf("output format %q is not one of %s", format, strings.Join(Formats, ", "))
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// Denied reports whether any finding is a denial.
func (r Report) Denied() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Action == engine.Deny })
}

type summary struct {
	Checked  int `json:"checked"`
	Deny     int `json:"deny"`
	Warn     int `json:"warn"`
	Audit    int `json:"audit"`
	Excepted int `json:"excepted"`
}

func (r Report) summary() summary {
	counts := map[engine.Action]int{}
	for _, finding := range r.Findings {
		counts[finding.Action]++
	}
	return summary{r.Checked, counts[engine.Deny], counts[engine.Warn], counts[engine.Audit], len(r.Excepted)}
}

func (s summary) String() string {
	text := fmt.Sprintf("%d checked: %s, %s", s.Checked, count(s.Deny, "denial"), count(s.Warn, "warning"))
	if s.Audit > 0 {
		text += ", " + count(s.Audit, "audit finding")
	}
	if s.Excepted > 0 {
		text += fmt.Sprintf(", %d excepted", s.Excepted)
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// place gives "file:line", "file" or "".
func (f Finding) place() string {
	if f.File == "" || f.Line == 0 {
		return f.File
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

// subject is empty for a finding about a whole preview.
func (f Finding) subject() string { return strings.TrimSpace(f.Subject.String()) }

// sentence gives "subject: [rule] message (field). fix".
func (f Finding) sentence() string {
	if f.subject() == "" {
		return Plain(f.String())
	}
	return Plain(f.subject() + ": " + f.String())
}

// Plain spells out the characters that would break a line, reorder it or drive a terminal.
func Plain(text string) string { return engine.Printable(strings.ToValidUTF8(text, "\uFFFD")) }
