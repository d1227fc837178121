package document

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a JSON object, usually a Kubernetes one. The zero value is an absent object,
// and reading from it gives zero values. Objects are never changed in place.
type Object struct{ term *ast.Term }

// AsObject returns the absent object unless term holds an object.
func AsObject(term *ast.Term) Object {
	if term != nil {
		if _, ok := term.Value.(ast.Object); ok {
			return Object{term}
		}
	}
	return Object{}
}

// Exists tells an object from the absent one.
func (o Object) Exists() bool { return o.term != nil }

// Term returns the object for OPA; the absent object is null.
func (o Object) Term() *ast.Term {
	if o.term == nil {
		return ast.InternedNullTerm
	}
	return o.term
}

// Get returns the value under a path of keys, or nil.
func (o Object) Get(keys ...string) *ast.Term {
	term := o.term
	for _, key := range keys {
		if term == nil {
			return nil
		}
		object, ok := term.Value.(ast.Object)
		if !ok {
			return nil
		}
		term = object.Get(Key(key))
	}
	return term
}

// Key returns the term for a key. Those that each request asks for are made once.
func Key(key string) *ast.Term {
	if term, ok := commonKeys[key]; ok {
		return term
	}
	return ast.StringTerm(key)
}

var commonKeys = func() map[string]*ast.Term {
	keys := map[string]*ast.Term{}
	for key := range strings.FieldsSeq(`request operation kind group version resource subResource name namespace object oldObject
		userInfo username extra dryRun uid apiVersion metadata labels annotations deletionTimestamp spec
		authentication.kubernetes.io/pod-name review settings parameters`) {
		keys[key] = ast.StringTerm(key)
	}
	return keys
}()

// Object returns the object under a path of keys.
func (o Object) Object(keys ...string) Object { return AsObject(o.Get(keys...)) }

// Text returns the string under a path of keys.
func (o Object) Text(keys ...string) string { return Text(o.Get(keys...)) }

// True reports whether a path of keys leads to true.
func (o Object) True(keys ...string) bool {
	term := o.Get(keys...)
	return term != nil && term.Value == ast.Value(ast.Boolean(true))
}

// Each visits the members in the order of their keys.
func (o Object) Each(visit func(key string, value *ast.Term)) {
	if o.term != nil {
		o.term.Value.(ast.Object).Foreach(func(key, value *ast.Term) { visit(Text(key), value) })
	}
}

// With returns a copy with value under a path of keys. A nil value removes the member.
func (o Object) With(value *ast.Term, keys ...string) Object {
	if value == nil && o.Get(keys...) == nil {
		return o
	}
	if len(keys) > 1 {
		value = o.Object(keys[0]).With(value, keys[1:]...).term
	}
	var members [][2]*ast.Term
	if o.term != nil {
		o.term.Value.(ast.Object).Foreach(func(key, member *ast.Term) {
			if Text(key) != keys[0] {
				members = append(members, ast.Item(key, member))
			}
		})
	}
	if value != nil {
		members = append(members, ast.Item(ast.InternedTerm(keys[0]), value))
	}
	return Object{ast.ObjectTerm(members...)}
}

// WithText is With for a string.
func (o Object) WithText(text string, keys ...string) Object {
	return o.With(ast.StringTerm(text), keys...)
}

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return Encode(o.Term()), nil }

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Text("metadata", "namespace") }

// GroupVersionKind reads apiVersion and kind.
func (o Object) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.Text("apiVersion"), o.Text("kind"))
}

// Labels returns a copy of metadata.labels that does not keep the object alive.
func (o Object) Labels() map[string]string {
	var labels map[string]string
	o.Object("metadata", "labels").Each(func(key string, value *ast.Term) {
		if labels == nil {
			labels = map[string]string{}
		}
		labels[strings.Clone(key)] = strings.Clone(Text(value))
	})
	return labels
}

// Text returns the string in term, or "".
func Text(term *ast.Term) string {
	if term == nil {
		return ""
	}
	text, _ := term.Value.(ast.String)
	return string(text)
}

// Elements returns the elements of an array or a set, and nothing for any other value.
func Elements(term *ast.Term) []*ast.Term {
	if term == nil {
		return nil
	}
	switch value := term.Value.(type) {
	case *ast.Array:
		elements := make([]*ast.Term, value.Len())
		for i := range elements {
			elements[i] = value.Elem(i)
		}
		return elements
	case ast.Set:
		return value.Slice()
	}
	return nil
}

// Texts returns the elements of an array or a set as strings.
func Texts(term *ast.Term) []string {
	var texts []string
	for _, element := range Elements(term) {
		texts = append(texts, Text(element))
	}
	return texts
}

// Array returns objects as one value.
func Array(objects []Object) *ast.Term {
	terms := make([]*ast.Term, len(objects))
	for i, object := range objects {
		terms[i] = object.Term()
	}
	return ast.ArrayTerm(terms...)
}
