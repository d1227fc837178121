package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

const (
	mask        = "[secret]"
	redacted    = "secret" // the mask in what is kept, where a URL must still parse
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// A shorter secret is masked only where it is a whole value: inside text it would match by chance.
	shortestSecret = 4
)

// secrets is the secret values of some objects, longest first.
type secrets []string

// secrets returns the secret values of the objects that rules have seen, and whether those are known.
func (s *scope) secrets() (secrets, bool) {
	var all secrets
	for _, object := range s.seen() {
		values, err := s.newScope(s.plan, s.creating(object)).ask(s.engine.library.secretValues)
		if err != nil {
			return nil, false
		}
		all = append(all, slices.DeleteFunc(document.Texts(values), func(value string) bool {
			return value == "[unknown]" || value == redacted && object != s.request.Object && object != s.request.Old
		})...)
		if text := object.Text("metadata", "annotations", lastApplied); text != "" {
			all = append(all, text)
		}
	}
	for _, value := range all {
		marshalled, _ := json.Marshal(value)
		for _, quoted := range []string{ast.String(value).String(), string(marshalled)} { // as sprintf and json.marshal write it
			all = append(all, quoted[1:len(quoted)-1])
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all), true
}

// creating is the request to create an object. The request's own need not say their kind.
func (s *scope) creating(object document.Object) Request {
	if object == s.request.Object || object == s.request.Old {
		return s.request.asCreate(object)
	}
	return NewRequest(object, document.Object{})
}

// seen lists the request's objects, a preview's, and the operator's among the facts that were read.
func (s *scope) seen() []document.Object {
	objects := []document.Object{s.request.Object, s.request.Old}
	if s.previewed != nil {
		objects = slices.AppendSeq(objects, s.previewed)
	}
	for _, answer := range s.answers {
		for _, object := range answer.objects {
			if isOperators(object) {
				objects = append(objects, object)
			}
		}
	}
	return slices.DeleteFunc(objects, func(object document.Object) bool { return !object.Exists() })
}

func isOperators(object document.Object) bool {
	return strings.HasSuffix(object.GroupVersionKind().Group, "pulumi.com")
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
		if field := finding.Field.String(); values.hide(field) != field {
			findings[i].Field = nil
		}
		if !strings.HasPrefix(finding.Subject.URN, "urn:pulumi:") {
			findings[i].Subject.URN = values.hide(finding.Subject.URN)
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
	metadata := object.Object("metadata").With(nil, "annotations", lastApplied)
	if entries := document.Elements(metadata.Get("managedFields")); len(entries) > 0 {
		for i, entry := range entries {
			entries[i] = document.Object{}.With(document.AsObject(entry).Get("manager"), "manager").Term()
		}
		metadata = metadata.With(ast.ArrayTerm(entries...), "managedFields")
	}
	object = object.With(metadata.Term(), "metadata")
	if !isOperators(object) {
		return object, nil
	}
	s := aboutObject(e, object)
	defer s.close()
	credentials, err := s.ask(e.library.credentials)
	if err != nil {
		return object.With(nil, "spec").With(nil, "program"), err
	}
	if len(document.Elements(credentials)) == 0 {
		return object, nil
	}
	// By place, not by value: a secret that is also a word of the stack's name must not change that.
	places := map[string][]string{}
	for _, term := range document.Elements(credentials) {
		credential := document.AsObject(term)
		place := document.PathOf(credential.Get("path")).String()
		places[place] = append(places[place], credential.Text("value"))
	}
	return document.AsObject(document.Rewrite(object.Term(), func(path document.Path, value *ast.Term) *ast.Term {
		values, found := places[path.String()]
		if !found {
			return value
		}
		text := document.Text(value)
		for _, secret := range values {
			text = strings.ReplaceAll(text, secret, redacted)
		}
		return ast.StringTerm(text)
	})), nil
}
