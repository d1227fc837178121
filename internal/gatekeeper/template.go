package gatekeeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manifest"
)

// template is a ConstraintTemplate, parsed.
type template struct {
	document    manifest.Document
	kind, title string
	operations  []string
	modules     map[string]*ast.Module // nil where it has only CEL
	reads       reads
	schema      *spec.Schema // of its parameters; nil takes any
	// legacySchema lets parameters through that the schema does not name.
	legacySchema bool
}

type target struct {
	Target     string   `json:"target"`
	Rego       string   `json:"rego"`
	Libs       []string `json:"libs"`
	Operations []string `json:"operations"`
	Code       []struct {
		Engine string `json:"engine"`
		Source any    `json:"source"`
	} `json:"code"`
}

type regoSource struct {
	Rego    string   `json:"rego"`
	Libs    []string `json:"libs"`
	Version string   `json:"version"`
}

const admissionTarget = "admission.k8s.gatekeeper.sh"

func readTemplate(d manifest.Document) (*template, error) {
	t := &template{document: d, kind: d.Object.Text("spec", "crd", "spec", "names", "kind")}
	t.title = cmp.Or(d.Object.Text("metadata", "annotations", "metadata.gatekeeper.sh/title"), t.kind)
	if t.kind == "" {
		return nil, d.Errorf(manifest.Field("spec", "crd"), "spec.crd.spec.names.kind is missing")
	}
	var targets []target
	at := manifest.Field("spec", "targets")
	if err := d.Decode(at, &targets); err != nil {
		return nil, err
	}
	if len(targets) != 1 || targets[0].Target != admissionTarget {
		return nil, d.Errorf(at, "spec.targets must have one entry, whose target is %s", admissionTarget)
	}
	at = append(at, ast.Number("0"))
	return t, errors.Join(t.readOperations(targets[0], at), t.readRego(targets[0], at), t.readSchema(), t.findReads())
}

// readOperations leaves deletes out unless they are asked for, as Gatekeeper's webhook does:
// most templates would refuse to let go of the very objects that they object to.
func (t *template) readOperations(from target, at document.Path) error {
	if t.operations = from.Operations; len(t.operations) == 0 {
		t.operations = []string{engine.Create, engine.Update}
	}
	for _, operation := range t.operations {
		if !slices.Contains([]string{engine.Create, engine.Update, engine.Delete, engine.Connect, "*"}, operation) {
			return t.document.Errorf(under(at, "operations"), "operation %q is not one of CREATE, UPDATE, DELETE, CONNECT, *", operation)
		}
	}
	return nil
}

func (t *template) readRego(from target, at document.Path) error {
	source := regoSource{Rego: from.Rego, Libs: from.Libs}
	for i, code := range from.Code {
		if code.Engine == "Rego" && source.Rego == "" {
			at = under(append(under(at, "code"), ast.InternedValue(i)), "source")
			if err := t.document.Decode(at, &source); err != nil {
				return err
			}
		}
	}
	if source.Rego == "" {
		return nil
	}
	main, err := t.parse(source.Rego, source.Version, under(at, "rego"))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(main.Rules, func(rule *ast.Rule) bool { return rule.Head.Ref()[0].Equal(ast.VarTerm("violation")) }) {
		return t.document.Errorf(under(at, "rego"), "the template's Rego has no violation rule")
	}
	t.modules = map[string]*ast.Module{"template": main}
	for i, text := range source.Libs {
		if t.modules[fmt.Sprint("lib", i)], err = t.parse(text, source.Version, append(under(at, "libs"), ast.InternedValue(i))); err != nil {
			t.modules = nil
			return err
		}
	}
	namespace := "review := request"
	if strings.Contains(source.Rego+strings.Join(source.Libs, ""), "namespaceObject") {
		namespace = withNamespace
	}
	t.modules["entry"], err = ast.ParseModule("gatekeeper.rego", fmt.Sprintf(entry, main.Package.Path, namespace))
	return err
}

// parse reads the Rego at a path of the template so that its lines are those of the file.
func (t *template) parse(text, version string, at document.Path) (*ast.Module, error) {
	options := ast.ParserOptions{RegoVersion: ast.RegoV0}
	if version == "v1" {
		options.RegoVersion = ast.RegoV1
	}
	module, err := ast.ParseModuleWithOpts(t.document.File, strings.Repeat("\n", t.document.LineOf(at))+text, options)
	var failures ast.Errors
	if errors.As(err, &failures) && failures[0].Location != nil {
		return nil, fmt.Errorf("%s:%d: %s", t.document.File, failures[0].Location.Row, failures[0].Message)
	} else if err != nil {
		return nil, t.document.Errorf(at, "%w", err)
	}
	return module, nil
}

var entryPackage = ast.MustParseRef("data.pulwark.gatekeeper")

// entry gives a template the input that Gatekeeper would, and takes from a violation what Gatekeeper takes.
const entry = `package pulwark.gatekeeper

violation contains {"msg": found.msg, "details": object.get(found, "details", {})} if {
	given := {"review": review, "parameters": input.parameters}
	%s.violation[found] with input as given
}

request := object.union(input.review, {"object": input.review.oldObject}) if {
	input.review.operation == "DELETE"
} else := input.review

%s
`

// withNamespace costs a fact, so only the templates that mention it get it.
const withNamespace = `review := object.union(request, {"namespaceObject": namespace})

namespace := pulwark.get({"resource": "namespaces", "name": input.review.namespace}) if {
	input.review.kind.kind != "Namespace"
} else := null`

func under(path document.Path, key string) document.Path {
	return append(slices.Clip(path), ast.String(key))
}
