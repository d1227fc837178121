package preview

import (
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

// values decodes properties for OPA, and masks them. It builds each distinct value once: a
// resource is mostly the same before and after its step, and much like its neighbours, and
// OPA's objects take ten times the memory of their text.
type values struct {
	// A scalar is known by its text, and a collection by the numbers of its children.
	known    map[string]value
	children []value // of the collections being read, innermost last
	key      []byte
	count    int
}

type value struct {
	term   *ast.Term
	number uint32
}

// properties reads an object. Anything else, such as a secret in its place, gives the absent one.
func (v *values) properties(tokens *jsontext.Decoder, into *document.Object) error {
	v.count = 0
	read, err := v.read(tokens)
	*into = document.AsObject(read.term)
	return err
}

func (v *values) read(tokens *jsontext.Decoder) (value, error) {
	if v.count++; v.count > 2*limits.Values { // keys count too
		return value{}, pastLimit{fmt.Errorf("a resource holds more values than the limit of %d", limits.Values)}
	}
	switch tokens.PeekKind() {
	case '{':
		return v.collection(tokens, '{', '}', newObject)
	case '[':
		return v.collection(tokens, '[', ']', newArray)
	}
	text, err := tokens.ReadValue()
	if err != nil {
		return value{}, err
	}
	if known, ok := v.known[string(text)]; ok {
		return known, nil
	}
	key := string(text)
	return v.learn(key, newScalar(key)), nil
}

func (v *values) collection(tokens *jsontext.Decoder, start, end jsontext.Kind, build func([]value) *ast.Term) (value, error) {
	if tokens.StackDepth() >= limits.Depth {
		return value{}, pastLimit{fmt.Errorf("a resource is nested deeper than the limit of %d", limits.Depth)}
	}
	first := len(v.children)
	err := within(tokens, start, end, func() error {
		child, err := v.read(tokens)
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
	learnt := value{term, uint32(len(v.known))} //nolint:gosec // A file has fewer values than bytes.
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
	object := ast.NewObjectWithCapacity(len(children) / 2)
	for i := 0; i+1 < len(children); i += 2 {
		key, member := children[i].term, children[i+1].term
		if document.Text(key) == sig.Key && document.Text(member) == sig.Secret {
			return ast.StringTerm(Secret)
		}
		object.Insert(key, member)
	}
	return ast.NewTerm(object)
}

func newArray(children []value) *ast.Term {
	elements := make([]*ast.Term, len(children))
	for i, child := range children {
		elements[i] = child.term
	}
	return ast.ArrayTerm(elements...)
}

// pastLimit keeps its own words on its way through the JSON decoder.
type pastLimit struct{ error }
