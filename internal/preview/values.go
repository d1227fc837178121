package preview

import (
	"bytes"
	"encoding/binary"
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/limits"
)

// What stands in a resource's inputs for a value that cannot be seen.
const (
	Secret  = "[secret]"
	Unknown = "[unknown]"
)

// values decodes properties for OPA, and masks them. It reuses the values that it built lately: a
// resource is mostly the same before and after its step, and much like its neighbours, and
// OPA's objects take ten times the memory of their text.
type values struct {
	tokens jsontext.Decoder
	// A scalar is known by its text, and a collection by the numbers of its children.
	known    map[string]value
	children []value // of the collections being read, innermost last
	key      []byte
	count    int
	learnt   uint32
}

// remembered keeps the known values within the processor's cache.
const remembered = 4096

type value struct {
	term   *ast.Term
	number uint32
}

var errTooDeep = fmt.Errorf("a resource is nested deeper than the limit of %d", limits.Depth)

// object takes JSON that was validated. Anything but an object, such as a secret in its place, gives the absent one.
func (v *values) object(text []byte) (document.Object, error) {
	if v.count = 0; len(v.known) > remembered {
		clear(v.known)
	}
	v.tokens.Reset(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	read, err := v.read()
	return document.AsObject(read.term), err
}

func (v *values) read() (value, error) {
	if v.count++; v.count > 2*limits.Values { // keys count too
		return value{}, fmt.Errorf("a resource holds more values than the limit of %d", limits.Values)
	}
	switch v.tokens.PeekKind() {
	case '{':
		return v.collection('{', '}', newObject)
	case '[':
		return v.collection('[', ']', newArray)
	}
	text, err := v.tokens.ReadValue()
	if err != nil {
		return value{}, err
	}
	if known, ok := v.known[string(text)]; ok {
		return known, nil
	}
	key := string(text)
	return v.learn(key, newScalar(key)), nil
}

func (v *values) collection(start, end jsontext.Kind, build func([]value) *ast.Term) (value, error) {
	if v.tokens.StackDepth() >= limits.Depth {
		return value{}, errTooDeep
	}
	first := len(v.children)
	err := within(&v.tokens, start, end, func() error {
		child, err := v.read()
		v.children = append(v.children, child)
		return err
	})
	if err != nil {
		return value{}, err
	}
	children := v.children[first:]
	v.children = v.children[:first]
	v.key = append(v.key[:0], byte(start))
	for _, child := range children {
		v.key = binary.LittleEndian.AppendUint32(v.key, child.number)
	}
	if known, ok := v.known[string(v.key)]; ok {
		return known, nil
	}
	return v.learn(string(v.key), build(children)), nil
}

func (v *values) learn(key string, term *ast.Term) value {
	v.learnt++
	learnt := value{term, v.learnt}
	v.known[key] = learnt
	return learnt
}

// newScalar takes JSON that the decoder has validated.
func newScalar(text string) *ast.Term {
	switch text[0] {
	case 'n':
		return ast.InternedNullTerm
	case 't', 'f':
		return ast.InternedTerm(text[0] == 't')
	case '"':
		if strings.Contains(text, `\`) {
			unquoted, _ := jsontext.AppendUnquote(nil, []byte(text))
			text = string(unquoted)
		} else {
			text = text[1 : len(text)-1]
		}
		if text == sig.UnknownStringValue {
			text = Unknown
		}
		return ast.StringTerm(text)
	}
	return ast.NewTerm(ast.Number(text))
}

// newObject takes keys and values by turns.
func newObject(children []value) *ast.Term {
	members := make(fields, 0, 16)
	for i := 0; i+1 < len(children); i += 2 {
		key, member := children[i].term, children[i+1].term
		if document.Text(key) == sig.Key && document.Text(member) == sig.Secret {
			return ast.StringTerm(Secret)
		}
		members = append(members, ast.Item(key, member))
	}
	return ast.ObjectTerm(members...)
}

func newArray(children []value) *ast.Term {
	elements := make([]*ast.Term, len(children))
	for i, child := range children {
		elements[i] = child.term
	}
	return ast.ArrayTerm(elements...)
}
