package document

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Encode returns a value as compact JSON with sorted keys. A set becomes an array.
func Encode(term *ast.Term) []byte { return appendJSON(nil, term) }

// From converts a Go value by way of its JSON form.
func From(value any) (*ast.Term, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

func appendJSON(out []byte, term *ast.Term) []byte {
	first := true
	separate := func() {
		if !first {
			out = append(out, ',')
		}
		first = false
	}
	switch value := term.Value.(type) {
	case ast.String:
		out, _ = jsontext.AppendQuote(out, []byte(value)) // invalid UTF-8 becomes U+FFFD
		return out
	case ast.Number:
		return append(out, value...)
	case ast.Boolean:
		return strconv.AppendBool(out, bool(value))
	case ast.Object:
		out = append(out, '{')
		value.Foreach(func(key, member *ast.Term) {
			separate()
			if _, ok := key.Value.(ast.String); !ok {
				key = ast.StringTerm(key.String())
			}
			out = appendJSON(append(appendJSON(out, key), ':'), member)
		})
		return append(out, '}')
	case *ast.Array, ast.Set:
		out = append(out, '[')
		for _, element := range Elements(term) {
			separate()
			out = appendJSON(out, element)
		}
		return append(out, ']')
	default:
		return append(out, "null"...)
	}
}
