package preview

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

// Input returns input.preview, as policies/schema/preview.json describes it.
func (p *Preview) Input() document.Object {
	b := builder{}
	steps := make([]*ast.Term, len(p.Steps))
	for i, step := range p.Steps {
		steps[i] = b.step(step)
	}
	input := fields{
		{b.text("format"), b.text(string(p.Format))},
		{b.text("steps"), ast.ArrayTerm(steps...)},
		{b.text("unlisted"), ast.IntNumberTerm(p.Unlisted)},
	}
	if len(p.Steps) > 0 {
		input = b.withText(input, "project", string(p.Steps[0].URN.Project()))
		input = b.withText(input, "stack", string(p.Steps[0].URN.Stack()))
	}
	return document.AsObject(ast.ObjectTerm(input...))
}

type fields = [][2]*ast.Term

// builder holds one term for each text: keys, types, parents and providers repeat in every step.
type builder map[string]*ast.Term

func (b builder) step(s *Step) *ast.Term {
	step := append(make(fields, 0, 16),
		ast.Item(b.text("urn"), ast.StringTerm(string(s.URN))),
		ast.Item(b.text("name"), ast.StringTerm(s.URN.Name())),
		ast.Item(b.text("destroys"), ast.InternedTerm(s.Destroys())),
		ast.Item(b.text("replaceReasons"), b.texts(s.ReplaceReasons)),
		ast.Item(b.text("diffs"), b.texts(s.Diffs)),
	)
	step = b.withText(step, "op", string(s.Op))
	step = b.withText(step, "type", string(s.URN.Type()))
	step = b.withFlag(step, "imports", s.Imports)
	step = b.withFlag(step, "leftover", s.Leftover)

	var latest *Resource
	if s.Old != nil {
		latest = s.Old
		step = append(step, ast.Item(b.text("old"), ast.ObjectTerm(b.withLive(b.resource(s.Old), s)...)))
	}
	if s.New != nil {
		latest = s.New
		step = append(step, ast.Item(b.text("new"), ast.ObjectTerm(b.resource(s.New)...)))
	}
	if latest != nil {
		step = b.withFlag(step, "custom", latest.Custom)
		step = b.withText(step, "parent", string(latest.Parent))
		step = b.withText(step, "provider", providerURN(latest.Provider))
	}
	return ast.ObjectTerm(step...)
}

func (b builder) resource(r *Resource) fields {
	state := append(make(fields, 0, 12), ast.Item(b.text("protect"), ast.InternedTerm(r.Protect)))
	provider := providerURN(r.Provider)
	state = b.withText(state, "provider", provider)
	state = b.withText(state, "providerId", strings.TrimPrefix(r.Provider[len(provider):], "::"))
	state = b.withFlag(state, "retainOnDelete", r.RetainOnDelete)
	state = b.withFlag(state, "external", r.External)
	if r.Inputs.Exists() {
		state = append(state, ast.Item(b.text("inputs"), r.Inputs.Term()))
	}
	return state
}

// withLive adds what only a step's old resource has.
func (b builder) withLive(state fields, s *Step) fields {
	if s.Old.URN != s.URN {
		state = b.withText(state, "urn", string(s.Old.URN))
		state = b.withText(state, "type", string(s.Old.URN.Type()))
	}
	if s.New != nil && s.New.Parent != s.Old.Parent {
		state = b.withText(state, "parent", string(s.Old.Parent))
	}
	if s.Old.ID != "" {
		state = append(state, ast.Item(b.text("id"), ast.StringTerm(s.Old.ID)))
	}
	if s.Old.Object != nil {
		state = append(state, ast.Item(b.text("object"), b.object(s.Old.Object)))
	}
	return state
}

func (b builder) object(o *Object) *ast.Term {
	object := append(make(fields, 0, 5),
		ast.Item(b.text("group"), b.text(o.Group)),
		ast.Item(b.text("kind"), b.text(o.Kind)),
		ast.Item(b.text("name"), ast.StringTerm(o.Name)),
	)
	object = b.withText(object, "namespace", o.Namespace)
	if o.Labels.Exists() {
		object = append(object, ast.Item(b.text("labels"), o.Labels.Term()))
	}
	return ast.ObjectTerm(object...)
}

func (b builder) text(text string) *ast.Term {
	term := b[text]
	if term == nil {
		term = ast.StringTerm(text)
		b[text] = term
	}
	return term
}

func (b builder) texts(texts []string) *ast.Term {
	if len(texts) == 0 {
		return ast.InternedEmptyArray
	}
	terms := make([]*ast.Term, len(texts))
	for i, text := range texts {
		terms[i] = b.text(text)
	}
	return ast.ArrayTerm(terms...)
}

// withText adds a field unless it is empty.
func (b builder) withText(to fields, key, text string) fields {
	if text == "" {
		return to
	}
	return append(to, ast.Item(b.text(key), b.text(text)))
}

// withFlag adds a field unless it is false.
func (b builder) withFlag(to fields, key string, set bool) fields {
	if !set {
		return to
	}
	return append(to, ast.Item(b.text(key), ast.InternedTerm(true)))
}

// providerURN cuts the id off a provider reference.
func providerURN(reference string) string {
	return reference[:max(strings.LastIndex(reference, "::"), 0)]
}
