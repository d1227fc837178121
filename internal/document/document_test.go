package document_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/pulwark/pulwark/internal/document"
)

func decode(t *testing.T, text string) document.Object {
	t.Helper()
	object, err := document.DecodeObject([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestAPathFindsKeysThatHoldDots(t *testing.T) {
	root := decode(t, `{"metadata":{"labels":{"a.io/b":"x"}},"spec":{"env":[{"value":"y"}],"7":"z"}}`).Term()
	for text, want := range map[string]string{
		"metadata.labels.a.io/b": "x", `metadata.labels["a.io/b"]`: "x", "spec.env[0].value": "y", "spec.env.0.value": "y",
		"spec.7": "z", "spec.env[1].value": "", "spec.none.deeper": "",
	} {
		if got := document.Text(document.ParsePath(text, root).In(root)); got != want {
			t.Errorf("%s leads to %q, not %q", text, got, want)
		}
	}
}

func TestZerosCountAsAbsent(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{`{"a":false,"b":"","c":{"d":0},"e":[],"f":null}`, `{}`}: true,
		{`{"a":[{"b":false,"c":1}]}`, `{"a":[{"c":1}]}`}:         true,
		{`{"a":true}`, `{}`}:               false,
		{`{"a":[1,2]}`, `{"a":[2,1]}`}:     false,
		{`{"a":["x"]}`, `{"a":{"x":"x"}}`}: false,
	} {
		a, b := decode(t, pair[0]).Term(), decode(t, pair[1]).Term()
		if document.SameButForZeros(a, b) != want || document.SameButForZeros(b, a) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

func TestWithLeavesTheOriginalAsItWas(t *testing.T) {
	original := decode(t, `{"a":{"b":"c"}}`)
	changed := original.WithText("e", "a", "d").With(nil, "a", "b")
	if got := string(document.Encode(changed.Term())) + string(document.Encode(original.Term())); got != `{"a":{"d":"e"}}{"a":{"b":"c"}}` {
		t.Error(got)
	}
}

// FuzzDecode holds the decoder to the standard library's reading of the same text.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,true,null,"\u00e9\n"],"b":{"":{}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		term, err := document.Decode(data)
		if err != nil {
			return
		}
		if !json.Valid(data) {
			t.Fatal("accepted what is not JSON")
		}
		var want, got any
		if json.Unmarshal(data, &want) != nil || !utf8.Valid(data) || bytes.Contains(document.Encode(term), []byte("fieldsV1")) {
			return
		}
		if err := json.Unmarshal(document.Encode(term), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("read %v as %v: %v", want, got, err)
		}
	})
}
