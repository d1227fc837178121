package preview_test

import (
	"bytes"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/preview"
)

func TestEveryPreviewHasTheShapeOfTheSchema(t *testing.T) {
	schema, err := os.ReadFile("../../policies/schema/preview.json")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, name := range recordings(t) {
		var state *preview.State
		if strings.HasPrefix(name, "changes/") {
			state = mustState(t, recording(t, path.Dir(name)+"/state.json"))
		}
		p, err := preview.Read(bytes.NewReader(recording(t, name)), state)
		if err != nil {
			continue // state, or a preview that cannot be judged
		}
		operands := []*ast.Term{p.Input().Term(), ast.StringTerm(string(schema))}
		err = topdown.GetBuiltin(ast.JSONMatchSchema.Name)(topdown.BuiltinContext{Context: t.Context()}, operands, func(result *ast.Term) error {
			if checked++; !document.Elements(result)[0].Equal(ast.InternedTerm(true)) {
				t.Errorf("%s: %v", name, result)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if checked < 25 {
		t.Errorf("only %d previews were read", checked)
	}
}

func TestAnUpdatedObjectKeepsWhatOthersWroteOnIt(t *testing.T) {
	text := digest("", `{"op": "update", "urn": "`+prefix+`kubernetes:pulumi.com/v1:Stack::api",
		"oldState": {"id": "shop/api", "inputs": {"metadata": {"labels": {"dropped": "a"}}},
			"outputs": {"metadata": {"labels": {"dropped": "a", "theirs": "b"}}, "status": {"ready": true}}},
		"newState": {"custom": true, "inputs": {"metadata": {"name": "api"}, "spec": {"list": ["[secret]", 1]}}}}`)
	object, old := mustRead(t, text, nil).Steps[0].Objects()
	bare, opaque := preview.WithoutOpaque(object)
	for got, want := range map[document.Object]string{
		old:  `{"apiVersion":"pulumi.com/v1","kind":"Stack","metadata":{"labels":{"dropped":"a","theirs":"b"}},"status":{"ready":true}}`,
		bare: `{"apiVersion":"pulumi.com/v1","kind":"Stack","metadata":{"labels":{"theirs":"b"},"name":"api"},"spec":{"list":[1]},"status":{"ready":true}}`,
	} {
		if text := string(document.Encode(got.Term())); text != want {
			t.Errorf("got %s, want %s", text, want)
		}
	}
	if len(opaque) != 1 || opaque[0].String() != "spec.list[0]" {
		t.Errorf("got the opaque paths %v", opaque)
	}
}
