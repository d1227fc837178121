package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
)

// Parameter declares one of a rule's settings, in a small part of JSON Schema.
type Parameter struct {
	// Type is string, integer, number, boolean, array or object. Absent, it is the default's.
	Type string `json:"type"`
	// Format may be glob, for a string.
	Format      string          `json:"format"`
	Items       *Parameter      `json:"items"`
	Default     json.RawMessage `json:"default"`
	Description string          `json:"description"`
}

// UnmarshalJSON accepts a bare default, unless that is an object.
func (p *Parameter) UnmarshalJSON(data []byte) error {
	type plain Parameter
	if !bytes.HasPrefix(data, []byte("{")) {
		p.Default = bytes.Clone(data)
	} else if err := v1alpha1.UnmarshalStrict(data, (*plain)(p)); err != nil {
		return err
	}
	if value := p.defaultValue(); p.Type == "" && value != nil {
		p.Type = ast.ValueName(value.Value)
	}
	return nil
}

func (p Parameter) defaultValue() *ast.Term {
	if value, err := document.Decode(p.Default); err == nil && !value.Equal(ast.InternedNullTerm) {
		return value
	}
	return nil
}

func (p Parameter) validate(name string) error {
	if !slices.Contains([]string{"", "string", "integer", "number", "boolean", "array", "object"}, p.Type) {
		return fmt.Errorf("parameter %s has the unknown type %q", name, p.Type)
	}
	if value := p.defaultValue(); value != nil {
		return p.check(name, value)
	}
	return nil
}

func (p Parameter) check(name string, value *ast.Term) error {
	found := ast.ValueName(value.Value)
	if number, ok := value.Value.(ast.Number); ok && p.Type == "integer" {
		if _, whole := number.Int64(); whole {
			return nil
		}
	}
	if p.Type != "" && p.Type != found {
		return fmt.Errorf("parameter %s must be of type %s, not %s", name, p.Type, found)
	}
	if p.Format == "glob" {
		if _, err := glob.Compile(document.Text(value)); err != nil {
			return fmt.Errorf("parameter %s is not a glob: %w", name, err)
		}
	}
	if p.Items != nil {
		for i, element := range document.Elements(value) {
			if err := p.Items.check(fmt.Sprintf("%s[%d]", name, i), element); err != nil {
				return err
			}
		}
	}
	return nil
}

// parametersFrom lays what a Policy gives over the defaults. A user's rule that declares
// no parameters takes any.
func (r *Rule) parametersFrom(given []byte) (document.Object, error) {
	parameters := document.AsObject(ast.InternedEmptyObject)
	if r.constraint != nil && r.constraint.Parameters.Exists() {
		parameters = r.constraint.Parameters
	}
	for name, parameter := range r.Parameters {
		parameters = parameters.With(parameter.defaultValue(), name)
	}
	if len(given) == 0 {
		return parameters, nil
	}
	object, err := document.DecodeObject(given)
	problems := []error{err}
	object.Each(func(name string, value *ast.Term) {
		declared, known := r.Parameters[name]
		switch {
		case known:
			problems = append(problems, declared.check(name, value))
		case len(r.Parameters) > 0:
			problems = append(problems, fmt.Errorf("unknown parameter %q: the rule has %s", name, strings.Join(slices.Sorted(maps.Keys(r.Parameters)), ", ")))
		case r.BuiltIn():
			problems = append(problems, fmt.Errorf("unknown parameter %q: the rule has none", name))
		}
		parameters = parameters.With(value, name)
	})
	return parameters, errors.Join(problems...)
}
