package manifest

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	kjson "sigs.k8s.io/json"

	"github.com/pulwark/pulwark/internal/document"
)

// Decode stores the value at path in the struct that into points to. An unknown field
// or a wrong type is an error with its line. An absent value leaves into as it is.
func (d Document) Decode(path document.Path, into any) error {
	value := path.In(d.Object.Term())
	if value == nil {
		return nil
	}
	c := checker{document: d}
	if c.value(value, reflect.TypeOf(into), slices.Clip(path)); len(c.problems) > 0 {
		return errors.Join(c.problems...)
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(document.Encode(value), into); err != nil {
		return d.Errorf(path, "%w", err)
	}
	return nil
}

// checker compares a document with a Go type. A decoder would do that too, but it would
// stop at the first fault, give no line and quote the value.
type checker struct {
	document     Document
	allowUnknown bool
	problems     []error
	nulls        map[string]bool // the paths of fields left empty, which the API server drops
}

func (c *checker) fail(path document.Path, problem string) {
	if len(c.problems) < maxProblems {
		quoted := strconv.Quote(path.String())
		c.problems = append(c.problems, c.document.Errorf(path, "%s %s", quoted[1:len(quoted)-1], problem))
	}
}

func (c *checker) value(value *ast.Term, shape reflect.Type, path document.Path) {
	for shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	if _, null := value.Value.(ast.Null); null || shape.Kind() == reflect.Interface {
		return
	}
	if reflect.PointerTo(shape).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		if json.Unmarshal(document.Encode(value), reflect.New(shape).Interface()) != nil {
			c.fail(path, "must be "+describe(shape))
		}
		return
	}
	if !fits(value.Value, shape) {
		c.fail(path, "must be "+describe(shape)+", not "+describeValue(value.Value)+quotingHint(value.Value, shape))
		return
	}
	switch shape.Kind() {
	case reflect.Struct:
		document.AsObject(value).Each(func(key string, member *ast.Term) { c.field(key, member, shape, append(path, ast.String(key))) })
	case reflect.Map:
		document.AsObject(value).Each(func(key string, member *ast.Term) { c.value(member, shape.Elem(), append(path, ast.String(key))) })
	case reflect.Slice:
		for i, element := range document.Elements(value) {
			c.value(element, shape.Elem(), append(path, ast.InternedValue(i)))
		}
	default:
	}
}

func (c *checker) field(key string, value *ast.Term, parent reflect.Type, path document.Path) {
	fields := fieldsOf(parent)
	shape, known := fields[key]
	_, null := value.Value.(ast.Null)
	switch {
	case known && null:
		if c.nulls == nil {
			c.nulls = map[string]bool{}
		}
		c.nulls[path.String()] = true
	case known:
		c.value(value, shape, path)
	case !c.allowUnknown && len(c.problems) < maxProblems:
		hint := suggestion(key, slices.Sorted(maps.Keys(fields)))
		c.problems = append(c.problems, c.document.Errorf(path, "unknown field %q%s", path.String(), hint))
	}
}

func (c *checker) withoutNulls() document.Object {
	if c.nulls == nil {
		return c.document.Object
	}
	return document.AsObject(document.Rewrite(c.document.Object.Term(), func(path document.Path, value *ast.Term) *ast.Term {
		if _, null := value.Value.(ast.Null); null && c.nulls[path.String()] {
			return nil
		}
		return value
	}))
}

func fits(value ast.Value, shape reflect.Type) bool {
	switch value := value.(type) {
	case ast.String:
		return shape.Kind() == reflect.String
	case ast.Boolean:
		return shape.Kind() == reflect.Bool
	case ast.Number:
		number, whole := value.Int64()
		return whole && reflect.Zero(shape).CanInt() && !shape.OverflowInt(number)
	case *ast.Array:
		return shape.Kind() == reflect.Slice
	default:
		return shape.Kind() == reflect.Struct || shape.Kind() == reflect.Map
	}
}

func describe(shape reflect.Type) string {
	switch shape.Name() {
	case "Time":
		return "a time such as 2030-01-31T12:00:00Z"
	case "Quantity":
		return "a quantity such as 10Gi or 500m"
	case "IntOrString":
		return "a whole number or a string"
	}
	switch shape.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number of at most " + strconv.Itoa(shape.Bits()) + " bits"
	}
}

func describeValue(value ast.Value) string {
	switch value.(type) {
	case *ast.Array:
		return "a list"
	case ast.Object:
		return "an object"
	default:
		return "a " + ast.ValueName(value)
	}
}

func quotingHint(value ast.Value, shape reflect.Type) string {
	text, quoted := value.(ast.String)
	_, notNumber := strconv.Atoi(string(text))
	switch {
	case !quoted && ast.IsScalar(value) && shape.Kind() == reflect.String:
		return ": put it in quotes"
	case shape.Kind() == reflect.Bool && (text == "true" || text == "false"), reflect.Zero(shape).CanInt() && notNumber == nil:
		return ": take the quotes off"
	default:
		return ""
	}
}

var fieldsByType sync.Map

// fieldsOf returns the types of a struct's fields by their JSON names.
func fieldsOf(shape reflect.Type) map[string]reflect.Type {
	if fields, ok := fieldsByType.Load(shape); ok {
		return fields.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for field := range shape.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			maps.Copy(fields, fieldsOf(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	fieldsByType.Store(shape, fields)
	return fields
}
