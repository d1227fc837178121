package policies_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/manifest"
)

// withAllowLists returns the built-in rules under a profile, with every list set.
func withAllowLists(t testing.TB, profile string) *engine.Engine {
	t.Helper()
	source := engine.Source{Name: "lists"}
	if err := v1alpha1.UnmarshalStrict([]byte(`{"profile": "`+profile+`", "rules": {
		"stack-namespace": {"parameters": {"allowed": ["shop"]}},
		"service-account": {"parameters": {"allowed": ["deployer"]}},
		"allowed-source": {"parameters": {
			"repos": ["git.test/acme/*"], "backends": ["s3://acme-state/*"], "images": ["pulumi/*"], "types": ["kubernetes:*"]
		}}
	}}`), &source.Spec); err != nil {
		t.Fatal(err)
	}
	rules, err := engine.Load([]engine.Source{source})
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// noSecrets is a cluster in which the requester may get no Secret.
type noSecrets struct{ *inventory.Files }

func (noSecrets) Authorize(context.Context, authenticationv1.UserInfo, authorizationv1.ResourceAttributes) (inventory.Access, error) {
	return inventory.Denied, nil
}

func judge(t testing.TB, rules *engine.Engine, request engine.Request, stored ...document.Object) []engine.Finding {
	t.Helper()
	verdict, err := rules.Validate(t.Context(), request, noSecrets{inventory.NewFiles(stored...)})
	if err != nil {
		t.Fatal(err)
	}
	return verdict.Findings
}

func creating(object document.Object) engine.Request {
	return engine.NewRequest(object, document.Object{})
}

// parse reads YAML or JSON.
func parse(t testing.TB, text string) *ast.Term {
	t.Helper()
	value, err := manifest.ReadValue("test.yaml", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func fixture(t testing.TB, name string) document.Object {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return document.AsObject(parse(t, string(text)))
}
