package report

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/pulwark/pulwark/internal/engine"
)

// palette colours text if it is true.
type palette bool

const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	cyan   = "36"
)

var actionColours = map[engine.Action]string{engine.Deny: red, engine.Warn: yellow, engine.Audit: cyan}

func paletteFor(w io.Writer) palette {
	file, ok := w.(*os.File)
	return palette(ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

func (p palette) paint(colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func writeText(w io.Writer, report Report, colours palette) {
	if len(report.Losses) > 0 {
		fmt.Fprintln(w, colours.paint(bold, "This update would lose:"))
		for _, loss := range report.Losses {
			fmt.Fprintln(w, colours.paint(red, "  - "+Plain(loss)))
		}
		fmt.Fprintln(w)
	}
	line := func(finding Finding, verdict string) {
		if place := finding.place(); place != "" {
			fmt.Fprint(w, colours.paint(bold, Plain(place)+":"), " ")
		}
		fmt.Fprintln(w, verdict, finding.sentence())
	}
	for _, finding := range report.Findings {
		line(finding, colours.paint(actionColours[finding.Action], string(finding.Action)+":"))
	}
	for _, finding := range report.Excepted {
		finding.Fix = ""
		line(finding, colours.paint(faint, "excepted by "+Plain(finding.ExceptedBy)+":"))
	}
	if len(report.Findings)+len(report.Excepted) > 0 {
		fmt.Fprintln(w)
	}
	if report.Estate != nil {
		writeEstate(w, report.Estate)
	}
	for _, note := range report.Notes {
		fmt.Fprintln(w, colours.paint(cyan, "note:"), Plain(note))
	}
	outcome := green
	if report.Denied() {
		outcome = red
	}
	fmt.Fprintln(w, colours.paint(outcome, report.summary().String()))
}

func writeEstate(w io.Writer, estate *Estate) {
	writeTable(w, []string{"OBJECT", "LEVEL", "STACK"}, convert(estate.Objects, func(object Object) []string {
		return []string{object.Subject.String(), string(object.Level), object.Stack}
	}))
	writeTable(w, []string{"ARMED", "LEVEL", "WOULD DESTROY", "ITS DESTROY LACKS"}, convert(estate.Armed, func(stack ArmedStack) []string {
		return []string{stack.Subject.String(), string(stack.Level), stack.Target, strings.Join(stack.Lacks, ", ")}
	}))
	writeTable(w, []string{"EXCEPTION", "SUBJECTS", "RULES", "EXPIRES", "AUTHOR", "REASON"}, convert(estate.openExceptions(), func(e openException) []string {
		return []string{e.Name, strings.Join(e.Subjects, ", "), e.Scope(), e.ExpiresAt, e.Author, e.Reason}
	}))
	fmt.Fprintf(w, "%d protected, %d guarded, %d disposable; %s; %s\n",
		estate.Count(Protected), estate.Count(Guarded), estate.Count(Disposable),
		count(len(estate.Armed), "armed Stack"), count(len(estate.Exceptions), "open Exception"))
}

func writeTable(w io.Writer, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(convert(row, func(cell string) string { return cmp.Or(Plain(cell), "-") }), "\t"))
	}
	fmt.Fprintln(table)
	_ = table.Flush() // w keeps the error
}
