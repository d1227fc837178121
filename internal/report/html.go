package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// page is a report as its template reads it.
type page struct {
	Report

	Summary    summary
	Groups     []ruleGroup
	Namespaces []string
	Exceptions []pageException

	Style  template.CSS
	Script template.JS
	Policy string
}

// ruleGroup holds the findings of one rule, gravest first.
type ruleGroup struct {
	Rule, Title string
	Findings    []pageFinding
}

type pageFinding struct {
	Finding

	// Verdict is the action, or "excepted".
	Verdict, Name, Place string
	// Advice and Command are the parts of the fix.
	Advice, Command string
}

type pageException struct {
	openException

	// Namespaces are the globs of its subjects, for the filter.
	Namespaces string
}

var gravity = []string{string(engine.Deny), string(engine.Warn), string(engine.Audit), "excepted"}

func writeHTML(w io.Writer, report Report) error {
	functions := template.FuncMap{"plain": Plain, "join": strings.Join, "count": count, "namespace": namespaceOf}
	layout, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	view := page{
		Report:     report,
		Summary:    report.summary(),
		Groups:     groupByRule(report),
		Namespaces: namespacesIn(report),
		Style:      template.CSS(pageStyle), //nolint:gosec // our own file
		Script:     template.JS(pageScript), //nolint:gosec // our own file
		Policy:     "default-src 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript),
	}
	if report.Estate != nil {
		for i, exception := range report.Estate.openExceptions() {
			globs := convert(report.Estate.Exceptions[i].Spec.Subjects, namespaceOf)
			view.Exceptions = append(view.Exceptions, pageException{exception, strings.Join(globs, " ")})
		}
	}
	return layout.Execute(w, view)
}

// digest names an inline style or script in a content security policy, so that no other can run.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// groupByRule puts the rules that deny first and, among equals, those with the most findings.
func groupByRule(report Report) []ruleGroup {
	byRule := map[string][]pageFinding{}
	for _, f := range slices.Concat(report.Findings, report.Excepted) {
		shown := pageFinding{Finding: f, Verdict: string(f.Action), Name: f.subject(), Place: f.place()}
		if f.ExceptedBy != "" {
			shown.Verdict = "excepted"
		}
		shown.Advice, shown.Command = splitFix(f.Fix)
		byRule[f.Rule] = append(byRule[f.Rule], shown)
	}
	graver := func(a, b pageFinding) int { return slices.Index(gravity, a.Verdict) - slices.Index(gravity, b.Verdict) }
	var groups []ruleGroup
	for rule, findings := range byRule {
		slices.SortStableFunc(findings, graver)
		groups = append(groups, ruleGroup{rule, report.Titles[rule], findings})
	}
	slices.SortFunc(groups, func(a, b ruleGroup) int {
		return cmp.Or(graver(a.Findings[0], b.Findings[0]), len(b.Findings)-len(a.Findings), strings.Compare(a.Rule, b.Rule))
	})
	return groups
}

// splitFix sets apart the command with which a fix ends, if it does.
func splitFix(fix string) (advice, command string) {
	at := max(strings.LastIndex(fix, ": kubectl "), strings.LastIndex(fix, ": pulwark "))
	if at < 0 {
		return fix, ""
	}
	return fix[:at+1], fix[at+2:]
}

// namespaceOf counts a Namespace as lying in itself.
func namespaceOf(subject v1alpha1.Subject) string {
	if subject.Kind == "Namespace" {
		return subject.Name
	}
	return subject.Namespace
}

func namespacesIn(report Report) []string {
	names := convert(slices.Concat(report.Findings, report.Excepted), func(f Finding) string { return namespaceOf(f.Subject) })
	if report.Estate != nil {
		names = slices.Concat(names,
			convert(report.Estate.Objects, func(object Object) string { return namespaceOf(object.Subject) }),
			convert(report.Estate.Armed, func(stack ArmedStack) string { return namespaceOf(stack.Subject) }))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
