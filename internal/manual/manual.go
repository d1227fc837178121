// Package manual describes rules from their METADATA.
package manual

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
)

//go:generate sh -c "go run ../../cmd/pulwark rules -o markdown > ../../docs/rules.md"

var families = []string{"destroy", "secrets", "scope", "protect", "preview", "mutate", ""}

func byFamily(rules []*engine.Rule) []*engine.Rule {
	return slices.SortedStableFunc(slices.Values(rules), func(a, b *engine.Rule) int {
		return slices.Index(families, a.Family) - slices.Index(families, b.Family)
	})
}

// List writes a table of the rules, with the modes that apply where no namespace selector matches.
func List(w io.Writer, rules *engine.Engine) error {
	lines := []string{"RULE\tFAMILY\tMODE\tTITLE"}
	for _, rule := range byFamily(rules.Rules()) {
		lines = append(lines, strings.Join([]string{
			engine.Printable(rule.ID), cmp.Or(rule.Family, "custom"), mode(rule, rules.Mode(rule)), engine.Printable(rule.Title),
		}, "\t"))
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(table, strings.Join(lines, "\n")); err != nil {
		return err
	}
	return table.Flush()
}

// Explain writes one rule's page, which reads as well in a terminal as rendered.
func Explain(w io.Writer, rule *engine.Rule) error {
	return write(w, append([]string{rule.ID, ""}, page(rule)...))
}

// Reference writes the pages of all rules as Markdown.
func Reference(w io.Writer, rules []*engine.Rule) error {
	lines := []string{
		"# Rules", "",
		"`pulwark rules -o markdown` writes this page from the rules' METADATA. \"Stack\" includes its templates, and a",
		"Workspace or an Update written directly. [Protection](protection.md) explains protected, guarded and disposable.", "",
		"| Rule | Family | baseline | restricted | Promise |", "|---|---|---|---|---|",
	}
	rules = byFamily(rules)
	for _, rule := range rules {
		lines = append(lines, fmt.Sprintf("| [`%s`](#%[1]s) | %s | %s | %s | %s |", rule.ID, cmp.Or(rule.Family, "custom"),
			mode(rule, rule.Mode.In(v1alpha1.Baseline)), mode(rule, rule.Mode.In(v1alpha1.Restricted)), rule.Title))
	}
	for _, rule := range rules {
		lines = append(append(lines, "", "## "+rule.ID, ""), page(rule)...)
	}
	return write(w, lines)
}

func page(rule *engine.Rule) []string {
	var lines []string
	for _, paragraph := range []string{rule.Title, rule.Description} {
		if paragraph != "" {
			lines = append(append(lines, strings.Split(strings.TrimSuffix(paragraph, ".")+".", "\n")...), "")
		}
	}
	lines = append(lines, fmt.Sprintf("- Mode: %s in baseline, %s in restricted",
		mode(rule, rule.Mode.In(v1alpha1.Baseline)), mode(rule, rule.Mode.In(v1alpha1.Restricted))))
	for _, match := range rule.Match {
		lines = append(lines, "- Sees: "+describe(match))
	}
	if len(rule.Reads) > 0 {
		lines = append(lines, "- Reads: "+code(rule.Reads))
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Parameters)) {
		parameter := rule.Parameters[name]
		line := fmt.Sprintf("- Parameter `%s` (%s", name, cmp.Or(parameter.Type, "any"))
		if len(parameter.Default) > 0 {
			line += fmt.Sprintf(", default `%s`", parameter.Default)
		}
		lines = append(lines, strings.TrimSuffix(line+"): "+parameter.Description, ": "))
	}
	return lines
}

func describe(match engine.Match) string {
	if len(match.Resources) == 0 {
		return "previews"
	}
	text := code(match.Operations) + " of " + code(match.Resources)
	if match.By != "" {
		text += ", by a Stack's run"
	}
	return text
}

func mode(rule *engine.Rule, mode v1alpha1.Mode) string {
	if rule.Family == "mutate" && mode != v1alpha1.Off {
		return "on"
	}
	return string(mode)
}

func code(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }

func write(w io.Writer, lines []string) error {
	for i, line := range lines {
		lines[i] = engine.Printable(line)
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
