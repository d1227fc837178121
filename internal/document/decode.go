// Package document holds JSON as the values that OPA evaluates, so that nothing is converted twice.
package document

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/limits"
)

// Decode reads one JSON value. Duplicate keys and input past the limits are errors.
//
// The fieldsV1 of managedFields stays JSON text: it is a third of a typical object and
// few rules read it.
func Decode(data []byte) (*ast.Term, error) {
	d := decoders.Get().(*decoder)
	defer d.release()
	d.text, d.values = string(data), 0
	d.tokens.Reset(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))

	term, err := d.value()
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	if _, err := d.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return term, nil
}

// DecodeObject is Decode for a JSON object.
func DecodeObject(data []byte) (Object, error) {
	term, err := Decode(data)
	if err != nil {
		return Object{}, err
	}
	object := AsObject(term)
	if !object.Exists() {
		return Object{}, fmt.Errorf("want a JSON object, found %s", ast.ValueName(term.Value))
	}
	return object, nil
}

// Footprint estimates the memory that JSON takes once decoded. Values cost far more than their text.
func Footprint(data []byte) int64 {
	const perValue = 128
	values := bytes.Count(data, []byte(",")) + bytes.Count(data, []byte("{")) + bytes.Count(data, []byte("["))
	return int64(len(data) + perValue*values)
}

type decoder struct {
	tokens jsontext.Decoder
	text   string // strings are slices of it, not copies
	values int

	// Members of the objects and arrays being read, innermost last.
	members  [][2]*ast.Term
	elements []*ast.Term
	terms    []ast.Term // allocated in batches
	keys     [1024]*ast.Term
}

var (
	decoders = sync.Pool{New: func() any { return new(decoder) }}
	keySeed  = maphash.MakeSeed()
)

// release drops every reference to the input, which may hold secrets, but for its keys.
func (d *decoder) release() {
	d.tokens.Reset(new(bytes.Buffer))
	clear(d.members)
	clear(d.elements)
	d.text, d.terms, d.members, d.elements = "", nil, d.members[:0], d.elements[:0]
	decoders.Put(d)
}

func (d *decoder) value() (*ast.Term, error) {
	if d.values++; d.values > limits.Values {
		return nil, fmt.Errorf("it holds more values than the limit of %d", limits.Values)
	}
	kind := d.tokens.PeekKind()
	if kind == '{' || kind == '[' {
		if d.tokens.StackDepth() >= limits.Depth {
			return nil, fmt.Errorf("it is nested deeper than the limit of %d", limits.Depth)
		}
		if _, err := d.tokens.ReadToken(); err != nil {
			return nil, err
		}
		if kind == '{' {
			return d.object()
		}
		return d.array()
	}

	raw, err := d.raw()
	if err != nil {
		return nil, err
	}
	switch kind {
	case '"':
		return d.term(ast.String(unquote(raw))), nil
	case 't', 'f':
		return ast.InternedTerm(kind == 't'), nil
	case 'n':
		return ast.InternedNullTerm, nil
	default:
		return d.term(ast.Number(raw)), nil
	}
}

func (d *decoder) object() (*ast.Term, error) {
	start := len(d.members)
	for d.tokens.PeekKind() != '}' {
		raw, err := d.raw()
		if err != nil {
			return nil, err
		}
		name := unquote(raw)
		var value *ast.Term
		if name == "fieldsV1" && d.tokens.PeekKind() == '{' {
			raw, err = d.raw()
			value = d.term(ast.String(raw))
		} else {
			value, err = d.value()
		}
		if err != nil {
			return nil, err
		}
		d.members = append(d.members, [2]*ast.Term{d.key(name), value})
	}
	object := ast.NewObject(d.members[start:]...)
	clear(d.members[start:])
	d.members = d.members[:start]
	_, err := d.tokens.ReadToken()
	return d.term(object), err
}

func (d *decoder) array() (*ast.Term, error) {
	start := len(d.elements)
	for d.tokens.PeekKind() != ']' {
		element, err := d.value()
		if err != nil {
			return nil, err
		}
		d.elements = append(d.elements, element)
	}
	array := ast.NewArray(append([]*ast.Term(nil), d.elements[start:]...)...)
	clear(d.elements[start:])
	d.elements = d.elements[:start]
	_, err := d.tokens.ReadToken()
	return d.term(array), err
}

// raw returns the text of the next value.
func (d *decoder) raw() (string, error) {
	value, err := d.tokens.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(d.tokens.InputOffset())
	return d.text[end-len(value) : end], nil
}

func (d *decoder) term(value ast.Value) *ast.Term {
	if len(d.terms) == 0 {
		d.terms = make([]ast.Term, min(8+len(d.text)/64, 256))
	}
	term := &d.terms[0]
	term.Value, d.terms = value, d.terms[1:]
	return term
}

// key reuses the term of a name seen before: objects of one kind share nearly all their keys.
func (d *decoder) key(name string) *ast.Term {
	if len(name) > 64 {
		return d.term(ast.String(name))
	}
	slot := &d.keys[maphash.String(keySeed, name)%uint64(len(d.keys))]
	if *slot == nil || string((*slot).Value.(ast.String)) != name {
		*slot = ast.StringTerm(strings.Clone(name))
	}
	return *slot
}

// unquote takes a string that the tokenizer has validated.
func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), []byte(quoted))
	return string(text)
}
