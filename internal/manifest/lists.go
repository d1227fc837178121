package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/limits"
)

// locator finds where the parts of a value were written.
type locator interface {
	// lineOf returns the line of the longest part of path that exists.
	lineOf(path document.Path) int
	// enter returns the locator of one of the value's members.
	enter(member) locator
}

// enclosure is what the lists around a value say of it.
type enclosure struct {
	apiVersion, kind string // the API server leaves these out of the items of a typed list
	depth            int
}

// maxListDepth bounds lists of lists, since each level reads its contents again.
const maxListDepth = 8

// value takes valid JSON: an object, a List, or an array of them. Lists are parted before
// they are decoded, so that the limits of an object hold for each item and not for them all.
func (r *reader) value(text []byte, line int, lines locator, around enclosure) {
	switch text[0] {
	case 'n':
	case '[':
		r.items(text, line, lines, around)
	case '{':
		if !r.list(text, line, lines, around) {
			r.object(text, line, lines, around)
		}
	default:
		if !r.options.SkipOthers {
			hint := ""
			if bytes.HasPrefix(text, []byte(`"//`)) { // YAML takes the comment and the JSON below it for one string
				hint = " (" + slashComment + ")"
			}
			r.fail(line, errors.New("want an object with an apiVersion and a kind, found a lone value"+hint))
		}
	}
}

func (r *reader) items(array []byte, line int, lines locator, around enclosure) {
	if around.depth++; around.depth > maxListDepth {
		r.fail(line, fmt.Errorf("lists are nested deeper than the limit of %d", maxListDepth))
		return
	}
	for item := range members(array) {
		if r.gaveUp() {
			return
		}
		inner := lines.enter(item)
		r.value(item.text, inner.lineOf(nil), inner, around)
	}
}

// list reads the items of an object and reports true, if it is a List.
func (r *reader) list(text []byte, line int, lines locator, around enclosure) bool {
	if !bytes.Contains(text, []byte(`List"`)) {
		return false
	}
	fields := map[ast.Value]member{}
	for field := range members(text) {
		fields[field.step] = field
	}
	textOf := func(key ast.String) string { return string(bytes.Trim(fields[key].text, `"`)) }
	kind, isList := strings.CutSuffix(textOf("kind"), "List")
	items := fields[ast.String("items")]
	switch {
	case isList && bytes.HasPrefix(items.text, []byte("[")):
		r.items(items.text, line, lines.enter(items), enclosure{textOf("apiVersion"), kind, around.depth})
	case isList && string(items.text) == "null":
	case isList && kind == "":
		r.fail(line, errors.New("a List needs items, a list of objects"))
	default:
		return false
	}
	return true
}

func (r *reader) object(text []byte, line int, lines locator, around enclosure) {
	if len(text) > maxDocumentBytes {
		r.fail(line, limits.TooLarge("the object", maxDocumentBytes))
		return
	}
	object, err := document.DecodeObject(text)
	if err != nil {
		r.fail(line, err)
		return
	}
	if around.kind != "" && object.Get("kind") == nil {
		object = object.WithText(around.apiVersion, "apiVersion").WithText(around.kind, "kind")
	}
	if r.options.SkipOthers && !meantAsObject(object) {
		return
	}
	found := Document{Object: object, File: r.file, Line: line, lines: lines}
	if !r.options.Unchecked {
		var problems []error
		found.Object, problems = found.check(r.options.AllowUnknownFields)
		r.add(problems...)
	}
	r.documents = append(r.documents, found)
}

// meantAsObject asks for two of an object's usual keys: Chart.yaml has an apiVersion, and
// many a values.yaml has a kind.
func meantAsObject(object document.Object) bool {
	count := 0
	object.Each(func(key string, _ *ast.Term) {
		switch strings.ToLower(key) {
		case "apiversion", "kind", "metadata", "spec", "items":
			count++
		}
	})
	return count >= 2
}
