package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Path leads into a document. Each step is a key (ast.String) or an index (ast.Number).
type Path []ast.Value

// PathOf reads a path from an array of steps. Nested arrays are spliced in, so that a
// rule can write [container.path, "image"].
func PathOf(term *ast.Term) Path {
	var path Path
	for _, step := range Elements(term) {
		if _, nested := step.Value.(*ast.Array); nested {
			path = append(path, PathOf(step)...)
		} else {
			path = append(path, step.Value)
		}
	}
	return path
}

var indexes = regexp.MustCompile(`\["?([^]"]*)"?\]`)

// ParsePath reads text such as spec.env[0].value. A key may hold dots, as label keys do,
// so the keys that root really has decide where one ends.
func ParsePath(text string, root *ast.Term) Path {
	var path Path
	for parts := strings.Split(indexes.ReplaceAllString(text, ".$1"), "."); len(parts) > 0; {
		step, used := ast.Value(ast.String(parts[0])), 1
		if _, err := strconv.Atoi(parts[0]); err == nil && !AsObject(root).Exists() {
			step = ast.Number(parts[0])
		}
		for n := len(parts); n > 1; n-- {
			if key := strings.Join(parts[:n], "."); AsObject(root).Get(key) != nil {
				step, used = ast.String(key), n
				break
			}
		}
		path, root, parts = append(path, step), Path{step}.In(root), parts[used:]
	}
	return path
}

// In returns the value that the path leads to, or nil.
func (p Path) In(term *ast.Term) *ast.Term {
	for _, step := range p {
		if term == nil {
			return nil
		}
		term = term.Get(ast.NewTerm(step))
	}
	return term
}

// Overlaps reports whether one path is the other or lies inside it.
func (p Path) Overlaps(other Path) bool {
	n := min(len(p), len(other))
	return slices.EqualFunc(p[:n], other[:n], ast.ValueEqual)
}

// Keys returns the path without its indexes.
func (p Path) Keys() Path {
	return slices.DeleteFunc(slices.Clone(p), func(step ast.Value) bool {
		_, index := step.(ast.Number)
		return index
	})
}

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		key, ok := step.(ast.String)
		if !ok {
			text.WriteString("[" + step.String() + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(string(key))
	}
	return text.String()
}

// Rewrite returns a copy of term. It offers each value to replace, outermost first, and
// descends where replace returns it unchanged. A nil replacement removes the value.
// The path is valid only during the call.
func Rewrite(term *ast.Term, replace func(Path, *ast.Term) *ast.Term) *ast.Term {
	return rewrite(term, make(Path, 0, 16), replace)
}

func rewrite(term *ast.Term, path Path, replace func(Path, *ast.Term) *ast.Term) *ast.Term {
	if other := replace(path, term); other != term {
		return other
	}
	changed := false
	child := func(step ast.Value, old *ast.Term) *ast.Term {
		value := rewrite(old, append(path, step), replace)
		changed = changed || value != old
		return value
	}
	switch value := term.Value.(type) {
	case ast.Object:
		members := make([][2]*ast.Term, 0, value.Len())
		value.Foreach(func(key, member *ast.Term) {
			if member = child(key.Value, member); member != nil {
				members = append(members, ast.Item(key, member))
			}
		})
		if changed {
			return ast.ObjectTerm(members...)
		}
	case *ast.Array:
		elements := make([]*ast.Term, 0, value.Len())
		for i := range value.Len() {
			if element := child(ast.InternedValue(i), value.Elem(i)); element != nil {
				elements = append(elements, element)
			}
		}
		if changed {
			return ast.ArrayTerm(elements...)
		}
	}
	return term
}

// SameButForZeros compares two values as if null, false, "", 0 and empty collections were
// absent. The operator drops them all when it writes a finalizer.
func SameButForZeros(a, b *ast.Term) bool {
	if isZero(a) || isZero(b) {
		return isZero(a) && isZero(b)
	}
	if left, right := AsObject(a), AsObject(b); left.Exists() && right.Exists() {
		same := true
		left.Each(func(key string, value *ast.Term) { same = same && SameButForZeros(value, right.Get(key)) })
		right.Each(func(key string, value *ast.Term) { same = same && (left.Get(key) != nil || isZero(value)) })
		return same
	}
	if _, ok := a.Value.(*ast.Array); ok {
		return slices.EqualFunc(Elements(a), Elements(b), SameButForZeros)
	}
	return a.Equal(b)
}

func isZero(term *ast.Term) bool {
	if term == nil {
		return true
	}
	switch value := term.Value.(type) {
	case ast.Null:
		return true
	case ast.Boolean:
		return !bool(value)
	case ast.String:
		return value == ""
	case ast.Number:
		return value == "0"
	case *ast.Array:
		return value.Len() == 0
	case ast.Object:
		return !value.Until(func(_, member *ast.Term) bool { return !isZero(member) })
	}
	return false
}
