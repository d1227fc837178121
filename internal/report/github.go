package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/pulwark/pulwark/internal/engine"
)

var (
	githubCommands = map[engine.Action]string{engine.Deny: "error", engine.Warn: "warning", engine.Audit: "notice"}

	// Plain has already spelled out line breaks.
	githubData     = strings.NewReplacer("%", "%25")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub writes the workflow commands that GitHub Actions shows as annotations.
func writeGitHub(w io.Writer, report Report) {
	command := func(name string, f Finding, message string) {
		properties := "title=" + githubProperty.Replace(Plain(f.Rule))
		if f.File != "" {
			file := githubProperty.Replace(Plain(filepath.ToSlash(filepath.Clean(f.File))))
			properties = fmt.Sprintf("file=%s,line=%d,%s", file, max(f.Line, 1), properties)
		}
		fmt.Fprintf(w, "::%s %s::%s\n", name, properties, githubData.Replace(Plain(message)))
	}
	for _, f := range report.Findings {
		command(githubCommands[f.Action], f, f.sentence())
	}
	for _, f := range report.Excepted {
		f.Fix = ""
		command("notice", f, "excepted by "+f.ExceptedBy+": "+f.sentence())
	}
	for _, note := range report.Notes {
		fmt.Fprintf(w, "::notice::%s\n", githubData.Replace(Plain(note)))
	}
	fmt.Fprintln(w, report.summary())
}
