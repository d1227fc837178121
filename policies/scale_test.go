package policies_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

// The time of each case should grow as its size does, not as its square.
func BenchmarkRulesAtScale(b *testing.B) {
	rules := withAllowLists(b, v1alpha1.Baseline)
	object := func(format string, args ...any) document.Object {
		return document.AsObject(parse(b, fmt.Sprintf(format, args...)))
	}
	deleting := func(old document.Object) engine.Request { return engine.NewRequest(document.Object{}, old) }
	for _, size := range []int{100, 1000} {
		var (
			stored    []document.Object
			resources strings.Builder
		)
		for i := range size {
			stored = append(stored,
				object(`{apiVersion: acme.io/v1, kind: Database, metadata: {namespace: shop, name: db%d, labels: {pulwark.dev/managed: "true"}}}`, i),
				object(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db%d-0}, status: {phase: Bound}}`, i),
				object(`{apiVersion: apps/v1, kind: StatefulSet,
  metadata: {namespace: shop, name: db%d, ownerReferences: [{apiVersion: acme.io/v1, kind: Database, name: db%[1]d}]},
  spec: {volumeClaimTemplates: [{metadata: {name: data}}], persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}`, i))
			fmt.Fprintf(&resources, `r%d: {type: "kubernetes:core/v1:Secret", options: {protect: true, parent: "${r%d}"}}, `, i, i-1)
		}
		program := fixture(b, "program").With(nil, "program", "packages")
		facts := inventory.NewFiles(stored...)
		for name, request := range map[string]engine.Request{
			"owner":     deleting(stored[0]),
			"namespace": deleting(object(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)),
			"crd": deleting(object(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: databases.acme.io}, spec: {group: acme.io, names: {kind: Database}}}`)),
			"program": engine.NewRequest(
				program.With(parse(b, "{"+strings.Replace(resources.String(), "r0:", "renamed:", 1)+"}"), "program", "resources"),
				program.With(parse(b, "{"+resources.String()+"}"), "program", "resources")),
		} {
			b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					verdict, err := rules.Validate(b.Context(), request, facts)
					if err != nil || !verdict.Denied() || slices.ContainsFunc(verdict.Findings, func(f engine.Finding) bool { return f.Failed }) {
						b.Fatal(verdict, err)
					}
				}
			})
		}
	}
}
