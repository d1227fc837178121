package gatekeeper

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	kjson "sigs.k8s.io/json"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/manifest"
)

func (t *template) readSchema() error {
	at := manifest.Field("spec", "crd", "spec", "validation")
	validation := document.AsObject(at.In(t.document.Object.Term()))
	t.legacySchema = validation.True("legacySchema") ||
		validation.Get("legacySchema") == nil && t.document.Object.GroupVersionKind().Version != "v1"
	given := validation.Object("openAPIV3Schema")
	if !given.Exists() {
		return nil
	}
	at = under(at, "openAPIV3Schema")
	var err error
	document.Rewrite(given.Term(), func(path document.Path, value *ast.Term) *ast.Term {
		if len(path) > 0 && ast.ValueEqual(path[len(path)-1], ast.String("$ref")) { // the validator would panic
			err = t.document.Errorf(slices.Concat(at, path), "a CRD's schema cannot use $ref")
		}
		return value
	})
	if t.schema = new(spec.Schema); err == nil && json.Unmarshal(document.Encode(given.Term()), t.schema) != nil {
		err = t.document.Errorf(at, "openAPIV3Schema is not a valid schema")
	}
	return err
}

// parameters returns a Constraint's parameters as the API server would store them.
func (t *template) parameters(constraint manifest.Document) (document.Object, error) {
	at := manifest.Field("spec", "parameters")
	var value any
	if given := at.In(constraint.Object.Term()); given != nil {
		if err := kjson.UnmarshalCaseSensitivePreserveInts(document.Encode(given), &value); err != nil {
			return document.Object{}, constraint.Errorf(at, "spec.parameters holds a number that is too large")
		}
	}
	if t.schema != nil && value == nil {
		value = t.schema.Default
	}
	if value == nil {
		return document.Object{}, nil
	}

	var problems []error
	if t.schema != nil {
		value = withDefaults(value, t.schema, at, func(unknown document.Path, known []string) {
			if !t.legacySchema {
				problems = append(problems, constraint.Errorf(unknown, "unknown field %q: the template has %s", unknown.String(), strings.Join(known, ", ")))
			}
		})
		for _, problem := range validate.NewSchemaValidator(t.schema, nil, at.String(), strfmt.Default).Validate(value).Errors {
			problems = append(problems, constraint.Errorf(at, "%s", strings.Replace(problem.Error(), " in body", "", 1)))
		}
	}
	term, err := document.From(value)
	if err == nil && !document.AsObject(term).Exists() {
		err = constraint.Errorf(at, "spec.parameters must be an object")
	}
	return document.AsObject(term), errors.Join(append(problems, err)...)
}

// withDefaults returns a copy of value with the schema's defaults in place of what is absent or
// null. It reports the fields that the API server would prune.
func withDefaults(value any, schema *spec.Schema, at document.Path, unknown func(document.Path, []string)) any {
	switch value := value.(type) {
	case []any:
		filled := slices.Clone(value)
		for i := 0; i < len(value) && schema.Items != nil && schema.Items.Schema != nil; i++ {
			filled[i] = withDefaults(value[i], schema.Items.Schema, append(slices.Clip(at), ast.InternedValue(i)), unknown)
		}
		return filled
	case map[string]any:
		filled := maps.Clone(value)
		for key, property := range schema.Properties {
			if given, present := filled[key]; given == nil && (!present || !property.Nullable) {
				if filled[key] = property.Default; property.Default == nil {
					delete(filled, key)
				}
			}
		}
		open, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
		for _, key := range slices.Sorted(maps.Keys(filled)) {
			property, named := schema.Properties[key]
			switch others := schema.AdditionalProperties; {
			case named:
				filled[key] = withDefaults(filled[key], &property, under(at, key), unknown)
			case others != nil && others.Schema != nil:
				filled[key] = withDefaults(filled[key], others.Schema, under(at, key), unknown)
			case others == nil && !open && len(schema.Properties) > 0:
				unknown(under(at, key), slices.Sorted(maps.Keys(schema.Properties)))
			}
		}
		return filled
	default:
		return value
	}
}
