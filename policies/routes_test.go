package policies_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manifest"
)

// route is one kind of thing that a field can name. A field is taken for the first route that
// its path or its description suggests.
type route struct {
	names, rule, value string
	path, description  *regexp.Regexp
}

var routes = []route{
	{"a namespace", "cross-namespace-ref", "outside", anyCase(`namespaces?(\[\])?$`), anyCase(`^(the )?namespace (of|in|to)`)},
	{"an account", "service-account", "outside", anyCase(`account`), anyCase(`name of (a|the) service ?account`)},
	{"a Secret", "secret-access", "outside", anyCase(`secret|auth\.`), anyCase(`name of (a|the) (kubernetes )?secret`)},
	{"an image", "allowed-source", "outside.test/a", anyCase(`image`), anyCase(`(docker|container) image (name|to|contain)`)},
	{
		"a source", "allowed-source", "https://outside.test/a",
		anyCase(`repo|ur[il]$|backend|source(ref)?\.[a-z]+$|programref|packages|registry|resources\.\*\.type$`), anyCase(`\bgit (source|repo)\w* (to|from)|^(the )?url\b`),
	},
}

// harmless says why a field that looks like a route is none.
var harmless = map[*regexp.Regexp]string{
	anyCase(`\.(key|path|dir|directory|revision|repoDir|kind|apiVersion|apiGroup)$`): "picks within what a field beside it names",
	anyCase(`(secretsRef\.\*|gitAuth\..+)\.(type|env\.name|literal\.value)$`):        "secret-ref and plaintext-secret judge the other members of a reference",
	anyCase(`\.secrets\.\*$`):                                   "is a value, which plaintext-secret refuses",
	anyCase(`\.(secretsProvider|additionalSecretOutputs\[\])$`): "says how state is encrypted",
	anyCase(`pullPolicy$`):                                      "says when to pull, not what",
	anyCase(`\.serviceAccountToken\.audience$`):                 "is a token of the pod's own account",
	anyCase(`\.programRef\.name$`):                              "names a Program of the same namespace, which is judged itself",
	anyCase(`affinity\..*\.namespaces\[\]$`):                    "steers scheduling, and reads nothing there",
	anyCase(`\.dataSource(Ref)?\.name$`):                        "names a volume of the same namespace",
	anyCase(`\.(cephfs\.secretFile|rbd\.image|storageos\.volumeNamespace|quobyte\.registry|azureDisk\.diskURI)$`): "belongs to a storage system, not to Kubernetes or a run's code",
}

func anyCase(pattern string) *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) }

func TestEveryFieldThatNamesASecretAnAccountANamespaceAnImageOrASourceIsJudged(t *testing.T) {
	rules := withAllowLists(t, v1alpha1.Restricted)
	judged := map[string]int{}
	for _, field := range fieldsOfOperatorCRDs(t) {
		route, ok := routeOf(field)
		if !ok {
			continue
		}
		judged[route.names]++
		findings := judge(t, rules, creating(document.AsObject(field.objectWith(ast.StringTerm(route.value)))))
		if !slices.ContainsFunc(findings, func(finding engine.Finding) bool {
			return finding.Rule == route.rule && finding.Action == engine.Deny &&
				finding.Field.Overlaps(field.path) && strings.Contains(finding.Message, route.value)
		}) {
			t.Errorf("%s can name %s, but %s does not report it: cover it in lib/routes.rego, or say why it is harmless", field.name, route.names, route.rule)
		}
	}
	if len(judged) != len(routes) {
		t.Errorf("the CRDs have only these routes: %v", judged)
	}
	t.Logf("fields judged: %v", judged)
}

func routeOf(field field) (route, bool) {
	for pattern := range harmless {
		if pattern.MatchString(field.name) {
			return route{}, false
		}
	}
	for _, route := range routes {
		if route.path.MatchString(field.name) || route.description.MatchString(field.description) {
			return route, true
		}
	}
	return route{}, false
}

// field is a place in a CRD that can hold text.
type field struct {
	name, description string
	path              document.Path
	// objectWith returns the least object that has a value here.
	objectWith func(*ast.Term) *ast.Term
}

func fieldsOfOperatorCRDs(t *testing.T) []field {
	folder := os.Getenv("OPERATOR_CRDS")
	if folder == "" {
		t.Skip("OPERATOR_CRDS does not name a folder with the operator's CRDs")
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join("..", folder) // from the top of the checkout
	}
	var fields []field
	for file, err := range manifest.Walk([]string{folder}, manifest.Extensions...) {
		if err != nil {
			t.Fatal(err)
		}
		crds, err := file.Read(manifest.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, crd := range crds {
			fields = append(fields, fieldsOf(crd.Object.Object("spec"))...)
		}
	}
	return fields
}

func fieldsOf(crd document.Object) []field {
	var fields []field
	for _, term := range document.Elements(crd.Get("versions")) {
		version, kind := document.AsObject(term), crd.Text("names", "kind")
		root := field{name: kind + "/" + version.Text("name"), objectWith: func(value *ast.Term) *ast.Term {
			return document.AsObject(value).WithText(crd.Text("group")+"/"+version.Text("name"), "apiVersion").WithText(kind, "kind").
				WithText("api", "metadata", "name").WithText("shop", "metadata", "namespace").Term()
		}}
		fields = append(fields, root.leaves(version.Object("schema", "openAPIV3Schema"))...)
	}
	return fields
}

func (f field) leaves(schema document.Object) []field {
	switch {
	case schema.Text("type") == "string":
		f.description = schema.Text("description")
		return []field{f}
	case schema.Object("items").Exists():
		return f.child("[]", ast.Number("0"), func(value *ast.Term) *ast.Term { return ast.ArrayTerm(value) }).leaves(schema.Object("items"))
	case schema.Object("additionalProperties").Exists():
		return f.member(".*", "any", schema).leaves(schema.Object("additionalProperties"))
	}
	var leaves []field
	schema.Object("properties").Each(func(key string, property *ast.Term) {
		if key != "status" { // no write of the object sets it
			leaves = append(leaves, f.member("."+key, key, schema).leaves(document.AsObject(property))...)
		}
	})
	return leaves
}

// member leads to a key of an object, which also gets the text that its schema requires.
func (f field) member(name, key string, schema document.Object) field {
	return f.child(name, ast.String(key), func(value *ast.Term) *ast.Term {
		var object document.Object
		for _, required := range document.Texts(schema.Get("required")) {
			if schema.Text("properties", required, "type") == "string" {
				object = object.WithText("x", required)
			}
		}
		return object.With(value, key).Term()
	})
}

func (f field) child(name string, step ast.Value, wrap func(*ast.Term) *ast.Term) field {
	return field{name: f.name + name, path: append(slices.Clip(f.path), step), objectWith: func(value *ast.Term) *ast.Term {
		return f.objectWith(wrap(value))
	}}
}
