// Package sample writes small, sound manifests for tests. Each change is YAML that is merged over the whole object:
//
//	sample.Stack("api", sample.Armed, "spec: {branch: next}")
package sample

import (
	"fmt"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"
)

// Changes that many tests make.
const (
	Armed      = "spec: {destroyOnFinalize: true}"
	Protected  = `metadata: {labels: {pulwark.dev/protect: "true"}}`
	Disposable = `metadata: {labels: {pulwark.dev/protect: "false"}}`
	Unlabelled = "metadata: {labels: {pulwark.dev/protect: null}}"
	Finalizer  = "metadata: {finalizers: [finalizer.stack.pulumi.com]}"
)

// Merge applies changes to a manifest of one object. It panics on bad YAML, which is a mistake in the test.
func Merge(manifest string, changes ...string) string {
	merged := must(yaml.YAMLToJSON([]byte(manifest)))
	for _, change := range changes {
		merged = must(jsonpatch.MergePatch(merged, must(yaml.YAMLToJSON([]byte(change)))))
	}
	return string(must(yaml.JSONToYAML(merged)))
}

// Join makes one manifest of several.
func Join(manifests ...string) string { return strings.Join(manifests, "\n---\n") }

// Object is an object with nothing but a name.
func Object(apiVersion, kind, name string, changes ...string) string {
	return Merge(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}}", apiVersion, kind, name), changes...)
}

// Stack breaks no rule of either profile. Its Pulumi stack has a short name, so it clashes with none in another namespace.
func Stack(name string, changes ...string) string {
	const spec = "spec: {stack: %s, projectRepo: 'https://git.example.com/acme/infra', branch: main, serviceAccountName: deployer}"
	return Merge(Object("pulumi.com/v1", "Stack", name, fmt.Sprintf(spec, name)), changes...)
}

// Workspace is one that a person writes directly.
func Workspace(name string, changes ...string) string {
	const spec = "spec: {serviceAccountName: deployer, securityProfile: restricted}"
	return Merge(Object("auto.pulumi.com/v1alpha1", "Workspace", name, spec), changes...)
}

// Update runs `up` for the [Stack] of the same name.
func Update(name string, changes ...string) string {
	const spec = "spec: {type: up, workspaceName: %[1]s, stackName: %[1]s}"
	return Merge(Object("auto.pulumi.com/v1alpha1", "Update", name, fmt.Sprintf(spec, name)), changes...)
}

// Program has the given resources.
func Program(name, resources string) string {
	return Object("pulumi.com/v1", "Program", name, "program: {resources: "+resources+"}")
}

// ConfigMap is empty.
func ConfigMap(name string, changes ...string) string {
	return Object("v1", "ConfigMap", name, changes...)
}

// ClaimSpec is the spec of a small claim.
const ClaimSpec = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

// Claim is a PersistentVolumeClaim.
func Claim(name string, changes ...string) string {
	return Merge(Object("v1", "PersistentVolumeClaim", name, "spec: "+ClaimSpec), changes...)
}

// Deployment is one that Pulumi does not wait for.
func Deployment(name string, changes ...string) string {
	return Merge(Object("apps/v1", "Deployment", name, fmt.Sprintf(workload, name)), changes...)
}

// StatefulSet has one replica, whose claim is data-NAME-0.
func StatefulSet(name string, changes ...string) string {
	const claims = "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: " + ClaimSpec + "}]}"
	return Merge(Object("apps/v1", "StatefulSet", name, fmt.Sprintf(workload, name), claims), changes...)
}

const workload = `
metadata: {annotations: {pulumi.com/skipAwait: "true"}}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: app}]}
`

// CRD defines a namespaced kind, at version v1, that takes any content.
func CRD(group, plural, kind string, changes ...string) string {
	const spec = `spec: {group: %s, names: {plural: %s, kind: %s}, scope: Namespaced, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`
	return Merge(Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural+"."+group, fmt.Sprintf(spec, group, plural, kind)), changes...)
}

// Policy governs one namespace, and is named after it.
func Policy(namespace string, changes ...string) string {
	selector := "spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + namespace + "}}}"
	return Merge(Object("pulwark.dev/v1alpha1", "Policy", namespace, selector), changes...)
}

// Module is the change that gives a [Policy] a Rego file.
func Module(name, source string) string {
	return fmt.Sprintf("spec: {modules: {%s: %q}}", name, source)
}

// Exception covers one subject, given as YAML, for the next hour.
func Exception(name, subject string, changes ...string) string {
	spec := "spec: {reason: a test, subjects: [" + subject + "]}"
	return Merge(Object("pulwark.dev/v1alpha1", "Exception", name, spec, Expires(time.Now().Add(time.Hour))), changes...)
}

// Expires is the change that sets an [Exception]'s expiry.
func Expires(at time.Time) string {
	return fmt.Sprintf("spec: {expiresAt: %q}", at.UTC().Format(time.RFC3339))
}

// In is the change that sets an object's namespace.
func In(namespace string) string { return "metadata: {namespace: " + namespace + "}" }

// Owner is the change that gives an object one owner reference.
func Owner(reference string) string { return "metadata: {ownerReferences: [" + reference + "]}" }

func must(data []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return data
}
