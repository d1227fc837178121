package engine_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func must[T any](value T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

var none document.Object

func object(t fataler, text string) document.Object {
	t.Helper()
	return must(document.DecodeObject(must(yaml.YAMLToJSON([]byte(text)))(t)))(t)
}

// stack is shop/api with the given members in its spec.
func stack(t fataler, spec string) document.Object {
	t.Helper()
	return object(t, `{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: api, namespace: shop, uid: u1}, spec: {stack: acme/api/prod, `+spec+`}}`)
}

func policy(t fataler, name, spec string) engine.Source {
	t.Helper()
	source := engine.Source{Name: name}
	if err := v1alpha1.UnmarshalStrict(must(yaml.YAMLToJSON([]byte(spec)))(t), &source.Spec); err != nil {
		t.Fatal(err)
	}
	return source
}

func module(name, text string) engine.Source {
	return engine.Source{Name: name, Spec: v1alpha1.PolicySpec{Modules: map[string]string{"rule.rego": text}}}
}

var defaults = sync.OnceValues(func() (*engine.Engine, error) { return engine.Load(nil) })

func load(t fataler, sources ...engine.Source) *engine.Engine {
	t.Helper()
	if len(sources) == 0 {
		return must(defaults())(t)
	}
	return must(engine.Load(sources))(t)
}

func judge(t fataler, rules *engine.Engine, next, old document.Object, facts ...document.Object) engine.Verdict {
	t.Helper()
	return must(rules.Validate(context.Background(), engine.NewRequest(next, old), inventory.NewFiles(facts...)))(t)
}

// expect compares findings, each written as "ACTION RULE".
func expect(t *testing.T, verdict engine.Verdict, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range verdict.Findings {
		got = append(got, string(finding.Action)+" "+finding.Rule)
	}
	if !slices.Equal(got, want) {
		t.Errorf("want %q, got %q: %v", want, got, verdict.Findings)
	}
}

func says(t *testing.T, got any, parts ...string) {
	t.Helper()
	text := ""
	switch got := got.(type) {
	case error:
		text = got.Error()
	case engine.Verdict:
		for _, finding := range got.Findings {
			text += finding.String() + "\n"
		}
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not say %q", text, part)
		}
	}
}

const requireRefresh = `package acme.require_refresh
deny contains {"msg": "refresh is off", "field": "spec.refresh", "fix": "set it"} if not input.review.object.spec.refresh`
