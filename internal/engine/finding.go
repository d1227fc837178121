package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
)

// Action is what a finding does to a request.
type Action string

// The actions, strongest first.
const (
	Deny  Action = "deny"
	Warn  Action = "warn"
	Audit Action = "audit"
)

var actions = []Action{Deny, Warn, Audit}

// Finding is one thing that a rule has to say about one subject.
type Finding struct {
	Rule         string
	Action       Action
	Subject      v1alpha1.Subject
	Field        document.Path
	Message, Fix string
	// Failed says that the rule could not be evaluated, and the message why.
	Failed bool
	// Tolerated says that a denial became a warning because the object was already so.
	Tolerated bool
	// ExceptedBy names the Exception that let the finding pass.
	ExceptedBy string

	// What the rule tells the engine.
	atStake        []target // Exceptions for all of these count as one for the subject
	alsoExceptedAs []string // rules whose Exceptions count as this rule's
	despiteCleanup bool     // holds even while a Namespace is cleared
}

// Verdict is all that the rules found. A denial is a value here, never an error.
type Verdict struct {
	Findings, Excepted []Finding
}

// Denied reports whether the request must be refused.
func (v Verdict) Denied() bool {
	return slices.ContainsFunc(v.Findings, func(finding Finding) bool { return finding.Action == Deny })
}

// String gives the finding as one line. The fix comes last, so that a command can be copied.
func (f Finding) String() string {
	line := "[" + f.Rule + "] " + f.Message
	if field := f.Field.String(); field != "" && !strings.Contains(f.Message, field) {
		line += " (" + field + ")"
	}
	if f.Fix != "" {
		line = strings.TrimSuffix(line, ".") + ". " + f.Fix
	}
	return Printable(line)
}

// Printable escapes what would start a new line or steer a terminal.
func Printable(text string) string {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// readFinding takes one member of a deny, violation or warn set. root is the object that fields lead into.
func readFinding(term, root *ast.Term) (Finding, error) {
	if text, ok := term.Value.(ast.String); ok {
		return Finding{Message: string(text)}, nil
	}
	object := document.AsObject(term)
	if !object.Exists() {
		return Finding{}, fmt.Errorf("a finding must be a string or an object, not a %s", ast.ValueName(term.Value))
	}
	if object.Text("msg") == "" {
		return Finding{}, errors.New(`a finding has no "msg"`)
	}
	finding := Finding{
		Message:        object.Text("msg"),
		Fix:            object.Text("fix"),
		Subject:        v1alpha1.Subject{URN: object.Text("subject")},
		Field:          document.PathOf(object.Get("field")),
		alsoExceptedAs: document.Texts(object.Get("excepted_by")),
		despiteCleanup: object.True("despite_cleanup"),
	}
	if text := object.Text("field"); text != "" {
		finding.Field = document.ParsePath(text, root)
	}
	for _, stake := range document.Elements(object.Get("at_stake")) {
		finding.atStake = append(finding.atStake, targetOf(document.AsObject(stake)))
	}
	return finding, nil
}

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		if order := cmp.Or(slices.Index(actions, a.Action)-slices.Index(actions, b.Action), cmp.Compare(a.Rule, b.Rule)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Subject.URN, b.Subject.URN), slices.CompareFunc(a.Field, b.Field, ast.Value.Compare), cmp.Compare(a.Message, b.Message))
	})
}
