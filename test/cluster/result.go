package cluster

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const warningPrefix = "Warning: "

var (
	findingPattern = regexp.MustCompile(`(?:^\s*|: )\[([a-z][a-z0-9-]*)\] (.*)`)
	commandPattern = regexp.MustCompile(`.*: ((?:kubectl|pulwark) .*)`)
)

// A Result is the outcome of a command or a request. Its checks end the test, and return it for the next check.
type Result struct {
	What           string
	Stdout, Stderr string
	Code           int
	// Cause is nil on success.
	Cause error
}

// A Finding is one line of a denial, or a warning.
type Finding struct {
	Rule    string
	Warning bool
	// Text is all that follows the rule's id.
	Text string
}

// Output is both streams.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Err is nil on success, and otherwise tells the whole story.
func (r Result) Err() error {
	if r.Cause == nil {
		return nil
	}
	return r.unexpected("success")
}

func (r Result) unexpected(want string) error {
	return fmt.Errorf("%s\nwant %s, got code %d:\n%s", r.What, want, r.Code, r.Output())
}

// Findings are the webhook's lines in the output.
func (r Result) Findings() []Finding {
	var findings []Finding
	for line := range strings.Lines(r.Output()) {
		if match := findingPattern.FindStringSubmatch(line); match != nil {
			findings = append(findings, Finding{Rule: match[1], Warning: strings.HasPrefix(line, warningPrefix), Text: match[2]})
		}
	}
	return findings
}

func (r Result) rules(warning bool) []string {
	var rules []string
	for _, finding := range r.Findings() {
		if finding.Warning == warning {
			rules = append(rules, finding.Rule)
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// RefusedBy is nil if the request failed and each of the rules denied it.
func (r Result) RefusedBy(rules ...string) error {
	denials := r.rules(false)
	if r.Cause == nil || slices.ContainsFunc(rules, func(rule string) bool { return !slices.Contains(denials, rule) }) {
		return r.unexpected(fmt.Sprint("a refusal by ", rules))
	}
	return nil
}

// OK checks for success.
func (r Result) OK(t testing.TB) Result {
	t.Helper()
	Must(t, r.Err())
	return r
}

// Refused checks for failure, with a denial from each of the rules.
func (r Result) Refused(t testing.TB, rules ...string) Result {
	t.Helper()
	Must(t, r.RefusedBy(rules...))
	return r
}

// Warned checks for success with warnings from exactly these rules, which may be none.
func (r Result) Warned(t testing.TB, rules ...string) Result {
	t.Helper()
	if r.Cause != nil || !slices.Equal(r.rules(true), slices.Sorted(slices.Values(rules))) {
		t.Fatal(r.unexpected(fmt.Sprint("success with warnings from ", rules)))
	}
	return r
}

// Exits checks the code.
func (r Result) Exits(t testing.TB, code int) Result {
	t.Helper()
	if r.Code != code {
		t.Fatal(r.unexpected(fmt.Sprint("code ", code)))
	}
	return r
}

// Says checks that the output holds each of the texts.
func (r Result) Says(t testing.TB, texts ...string) Result {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Output(), text) {
			t.Fatal(r.unexpected(fmt.Sprintf("%q in the output", text)))
		}
	}
	return r
}

// Omits checks that the output holds none of the texts.
func (r Result) Omits(t testing.TB, texts ...string) Result {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(r.Output(), text) {
			t.Fatal(r.unexpected(fmt.Sprintf("no %q in the output", text)))
		}
	}
	return r
}

// PrintedCommands are the commands that end the lines of a denial, each once.
func (r Result) PrintedCommands() []string {
	var commands []string
	for _, finding := range r.Findings() {
		if match := commandPattern.FindStringSubmatch(finding.Text); match != nil && !finding.Warning && !slices.Contains(commands, match[1]) {
			commands = append(commands, match[1])
		}
	}
	return commands
}

// PrintedCommand is what a denial says to run, as one line for [User.Shell]. There has to be something.
func (r Result) PrintedCommand(t testing.TB) string {
	t.Helper()
	commands := r.PrintedCommands()
	if len(commands) == 0 {
		t.Fatal(r.unexpected("a command in the denial"))
	}
	return strings.Join(commands, " && ")
}
