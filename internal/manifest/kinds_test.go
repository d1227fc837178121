package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

func object(apiVersion, kind, rest string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata:\n  name: a\n" + rest + "\n"
}

func stackWith(rest string) string { return object("pulumi.com/v1", "Stack", rest) }

func TestANearMissIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		object("pulumi.com/v1", "stack", ""):            `2: unknown kind "stack" in "pulumi.com/v1": did you mean "Stack"?`,
		object("pulumi.com/v1", "Stakc", ""):            `2: unknown kind "Stakc" in "pulumi.com/v1": did you mean "Stack"?`,
		object("pulwark.dev/v1alpha1", "Waiver", ""):    `2: unknown kind "Waiver" in "pulwark.dev/v1alpha1"`,
		object("v1", "namespace", ""):                   `2: unknown kind "namespace" in "v1": did you mean "Namespace"?`,
		object("pulumi.com/v2", "Stack", ""):            `1: there is no Stack in "pulumi.com/v2": did you mean "pulumi.com/v1"?`,
		object("pulumi.io/v1", "Stack", ""):             `1: there is no Stack in "pulumi.io/v1": did you mean "pulumi.com/v1"?`,
		object("pulumi.com", "Stack", ""):               `1: there is no Stack in "pulumi.com": did you mean "pulumi.com/v1"?`,
		object("pulumi.com/v1", "Workspace", ""):        `1: there is no Workspace in "pulumi.com/v1": did you mean "auto.pulumi.com/v1alpha1"?`,
		object("bulwark.dev/v1alpha1", "Policy", ""):    `1: there is no Policy in "bulwark.dev/v1alpha1": did you mean "pulwark.dev/v1alpha1"?`,
		object("v1", "StatefulSet", ""):                 `1: there is no StatefulSet in "v1": did you mean "apps/v1"?`,
		object("a/b/c", "Thing", ""):                    `1: apiVersion "a/b/c" is not GROUP/VERSION`,
		object("v1", "7", ""):                           `2: kind must be a string that is not empty`,
		object("v1", "Ｓtack", ""):                       `2: kind "\uff33tack" can hold only ASCII letters, digits and hyphens`,
		object("'pulumi.com/v1 '", "Stack", ""):         `1: apiVersion "pulumi.com/v1 " is not GROUP/VERSION`,
		object("v1", "list", "items: []"):               `5: kubectl would apply the items of this list in its place: did you mean kind "List"?`,
		"kind: Stack\n":                                 `1: apiVersion is missing`,
		"apiVersion: v1\nKind: Pod\n":                   `2: unknown field "Kind": did you mean "kind"?`,
		"apiVersion: pulumi.com/v1\nkind: Stack\n":      `1: metadata.name is missing`,
		stackWith("spec:\n  destroyOnFinalise: true"):   `6: unknown field "spec.destroyOnFinalise": did you mean "destroyOnFinalize"?`,
		stackWith("destroyOnFinalize: true"):            `5: unknown field "destroyOnFinalize"`,
		stackWith(`"\e[2J": 1`):                         `5: unknown field "\x1b[2J"`,
		stackWith(`spec: {destroyOnFinalize: "true"}`):  `5: spec.destroyOnFinalize must be true or false, not a string: take the quotes off`,
		stackWith(`spec: {targets: hunter2}`):           `5: spec.targets must be a list, not a string`,
		stackWith(`spec: {secrets: {"a\n": 12345}}`):    `5: spec.secrets.a\n must be a string, not a number: put it in quotes`,
		stackWith(`spec: {resyncFrequencySeconds: .5}`): `5: spec.resyncFrequencySeconds must be a whole number of at most 64 bits, not a number`,
		object("pulumi.com/v1", "Program", "spec: {}"):  `5: unknown field "spec"`,

		object("v1", "ConfigMap", "  labels:\n    pulwark.dev/protect: true"):                    `6: metadata.labels.pulwark.dev/protect must be a string, not a boolean: put it in quotes`,
		object("example.com/v1", "Thing", "  label: {}"):                                         `5: unknown field "metadata.label": did you mean "labels"?`,
		object("v1", "PersistentVolumeClaim", "spec: {resources: {requests: {storage: large}}}"): `5: spec.resources.requests.storage must be a quantity such as 10Gi or 500m`,
		object("pulwark.dev/v1alpha1", "Exception", "spec: {expiresAt: tomorrow}"):               `5: spec.expiresAt must be a time such as 2030-01-31T12:00:00Z`,
	} {
		if got := refusal(t, text, Options{}); got != "f.yaml:"+want {
			t.Errorf("got  %s\nwant f.yaml:%s", got, want)
		}
	}
}

func TestWhatOnlyResemblesAMistakeIsRead(t *testing.T) {
	for _, text := range []string{
		object("pulumi.com/v1alpha1", "Stack", "spec: {config: {any: [shape]}}\nstatus: {newer: 1}"),
		object("cloudformation.aws.upbound.io/v1beta1", "Stack", "spec: {forProvider: {}}"),
		object("kyverno.io/v1", "Policy", ""),
		object("example.com/v1", "AllowList", "spec: {}"),
		object("policy/v1", "PodDisruptionBudget", ""),
		object("pulwark.dev/v1alpha1", "Policy", "spec: {maxMode: warn, rules: {stack-destroy: off}}"),
		"apiVersion: pulumi.com/v1\nkind: Stack\nmetadata: {generateName: a-}\n",
		"apiVersion: admission.k8s.io/v1\nkind: AdmissionReview\nrequest: {}\n",
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
	} {
		if got := read(t, text, Options{}); len(got) != 1 {
			t.Errorf("got %d documents of\n%s", len(got), text)
		}
	}
}

func TestAllowingUnknownFieldsStillRefusesWrongTypesAndMisspelledKinds(t *testing.T) {
	newer := Options{AllowUnknownFields: true}
	if got := read(t, stackWith("spec: {newer: true}"), newer); !got[0].Object.True("spec", "newer") {
		t.Errorf("the field is gone from %s", encoded(got))
	}
	read(t, object("pulumi.com/v2", "Stack", ""), newer)
	read(t, object("pulumi.com/v1", "Environment", ""), newer)
	refusal(t, stackWith(`spec: {preview: "true"}`), newer)
	refusal(t, object("pulumi.com/v1", "stack", ""), newer)
}

func TestEveryFaultOfAFileIsListed(t *testing.T) {
	got := refusal(t, stackWith("spec: {a: 1, b: 2}")+"---\nkind: Stack\n", Options{})
	if strings.Count(got, "f.yaml:") != 3 {
		t.Errorf("got %s", got)
	}
}

func TestNullStaysWhereTheSchemaKeepsIt(t *testing.T) {
	spec := read(t, stackWith("spec: {backend: null, config: {a: null}}"), Options{})[0].Object.Get("spec")
	if got := string(document.Encode(spec)); got != `{"config":{"a":null}}` {
		t.Errorf("got %s", got)
	}
}

func TestDecodeFillsAStructOrNamesTheLineThatDoesNotFit(t *testing.T) {
	d := read(t, "good:\n  name: a\nbad:\n  namz: a\n", Options{Unchecked: true})[0]
	var into named
	if err := d.Decode(Field("good"), &into); err != nil || into.Name != "a" {
		t.Errorf("got %+v, %v", into, err)
	}
	if err := d.Decode(Field("bad"), &into); err == nil || err.Error() != `f.yaml:4: unknown field "bad.namz": did you mean "name"?` {
		t.Errorf("got %v", err)
	}
}

func TestEveryFieldOfTheOperatorsCRDsIsAccepted(t *testing.T) {
	folder := os.Getenv("OPERATOR_CRDS")
	if folder == "" {
		t.Skip("OPERATOR_CRDS does not name a folder with the operator's CRDs")
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join("../..", folder) // from the top of the checkout
	}
	versions := 0
	for file, err := range Walk([]string{folder}, Extensions...) {
		if err != nil {
			t.Fatal(err)
		}
		crds, err := file.Read(Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, crd := range crds {
			spec := crd.Object.Object("spec")
			for _, term := range document.Elements(spec.Get("versions")) {
				version := document.AsObject(term)
				full := document.AsObject(example(version.Object("schema", "openAPIV3Schema"))).
					WithText(spec.Text("group")+"/"+version.Text("name"), "apiVersion").
					WithText(spec.Text("names", "kind"), "kind").
					WithText("a", "metadata", "name")
				read(t, string(document.Encode(full.Term())), Options{})
				refusal(t, string(document.Encode(full.WithText("a", "unheardOf").Term())), Options{})
				versions++
			}
		}
	}
	if versions < 5 {
		t.Errorf("found only %d versions of the operator's kinds", versions)
	}
}

// example returns a value that has every field of a schema.
func example(schema document.Object) *ast.Term {
	switch schema.Text("type") {
	case "object":
		members := ast.NewObject()
		schema.Object("properties").Each(func(key string, field *ast.Term) {
			members.Insert(ast.StringTerm(key), example(document.AsObject(field)))
		})
		if values := schema.Object("additionalProperties"); values.Exists() {
			members.Insert(ast.StringTerm("key"), example(values))
		}
		return ast.NewTerm(members)
	case "array":
		return ast.ArrayTerm(example(schema.Object("items")))
	case "boolean":
		return ast.BooleanTerm(true)
	case "string":
		return ast.StringTerm("2030-01-31T12:00:00Z")
	default:
		return ast.IntNumberTerm(1)
	}
}
