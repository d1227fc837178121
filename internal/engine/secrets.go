package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

const (
	mask        = "[secret]"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// A shorter secret is masked only where it is a whole value: inside text it would match by chance.
	shortestSecret = 4
)

// secrets is the secret values of some objects, longest first.
type secrets []string

// secrets returns the secret values of the request's objects, and whether those are known.
func (s *scope) secrets() (secrets, bool) {
	var all secrets
	for _, object := range []document.Object{s.request.Object, s.request.Old} {
		if !object.Exists() {
			continue
		}
		about := s
		if object != s.request.Object {
			about = s.prior(object)
		}
		values, err := about.ask(s.engine.library.secretValues)
		if err != nil {
			return nil, false
		}
		all = append(all, document.Texts(values)...)
		if text := object.Text("metadata", "annotations", lastApplied); text != "" {
			all = append(all, text)
		}
	}
	for _, value := range all {
		all = append(all, strings.Trim(ast.String(value).String(), `"`)) // as sprintf and json.marshal write it
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all), true
}

func (values secrets) hide(text string) string {
	for _, value := range values {
		if len(value) >= shortestSecret || text == value && value != "" {
			text = strings.ReplaceAll(text, value, mask)
		}
	}
	return text
}

func (values secrets) hideIn(term *ast.Term) *ast.Term {
	if len(values) == 0 {
		return term
	}
	return document.Rewrite(term, func(_ document.Path, value *ast.Term) *ast.Term {
		if text := document.Text(value); values.hide(text) != text {
			return ast.StringTerm(values.hide(text))
		}
		return value
	})
}

// scrub takes secret values out of what users' rules and failures say. Built-in rules never quote one.
func (s *scope) scrub(findings []Finding) {
	var (
		values       secrets
		asked, known bool
	)
	for i, finding := range findings {
		if s.engine.rules[finding.Rule].BuiltIn() && !finding.Failed {
			continue
		}
		if !asked {
			values, known = s.secrets()
			asked = true
		}
		if known {
			findings[i].Message, findings[i].Fix = values.hide(finding.Message), values.hide(finding.Fix)
		} else if !finding.Failed || s.Err() == nil {
			findings[i].Message, findings[i].Fix = "its message is withheld, as it could not be checked for secret values", ""
		}
	}
}

// Redact returns an object as it may be kept: with no secret value, and without the bulk that rules do not read in facts.
// With an error it returns only the metadata.
func (e *Engine) Redact(object document.Object) (document.Object, error) {
	object = object.With(nil, "metadata", "annotations", lastApplied)
	if entries := document.Elements(object.Get("metadata", "managedFields")); len(entries) > 0 {
		for i, entry := range entries {
			entries[i] = document.Object{}.With(document.AsObject(entry).Get("manager"), "manager").Term()
		}
		object = object.With(ast.ArrayTerm(entries...), "metadata", "managedFields")
	}
	if kind := object.GroupVersionKind(); !strings.HasSuffix(kind.Group, "pulumi.com") && kind.Kind != "Secret" {
		return object, nil
	}
	s := aboutObject(e, object)
	defer s.close()
	values, err := s.ask(e.library.secretValues)
	if err != nil {
		return object.With(nil, "spec").With(nil, "program").With(nil, "data"), err
	}
	hidden := secrets(document.Texts(values))
	for _, body := range []string{"spec", "program", "data"} {
		if value := object.Get(body); value != nil && len(hidden) > 0 {
			object = object.With(hidden.hideIn(value), body)
		}
	}
	return object, nil
}
