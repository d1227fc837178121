// Package e2e tests Pulwark against the real Pulumi CLI and its Kubernetes provider.
package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

var shared cluster.Shared

func TestMain(m *testing.M) {
	defer shared.Stop()
	m.Run()
}

// autoNamed is the change that leaves an object's name to Pulumi.
const autoNamed = "metadata: {name: null}"

// declare turns a manifest of one object into a Pulumi resource, which Pulumi will not wait for.
// The changes are merged over the resource, to set its options for instance.
func declare(name, manifest string, changes ...string) string {
	objects, err := cluster.Objects(sample.Merge(manifest, `metadata: {annotations: {pulumi.com/skipAwait: "true"}}`))
	if err != nil {
		panic(err)
	}
	properties, err := objects[0].MarshalJSON()
	if err != nil {
		panic(err)
	}
	version := objects[0].GetAPIVersion()
	if !strings.Contains(version, "/") {
		version = "core/" + version
	}
	resource := fmt.Sprintf("{type: 'kubernetes:%s:%s', properties: %s}", version, objects[0].GetKind(), properties)
	flow, err := yaml.YAMLToJSON([]byte(sample.Merge(resource, changes...)))
	if err != nil {
		panic(err)
	}
	return fmt.Sprintf("  %s: %s\n", name, flow)
}

// programIn is a program whose objects go to the namespace unless they name their own.
func programIn(namespace string, resources ...string) string {
	return "config: {'kubernetes:namespace': {value: " + namespace + "}}\nresources:\n" + strings.Join(resources, "")
}

// An app is a Pulumi project that deploys to one namespace.
type app struct {
	*cluster.Project
	namespace string
}

// deploy runs the first update of a project as the user, in the user's namespace.
func deploy(t *testing.T, user *cluster.User, resources ...string) app {
	t.Helper()
	a := app{user.Pulumi(t, programIn(user.Namespace, resources...)), user.Namespace}
	a.Up().OK(t)
	return a
}

// edit replaces the program's resources.
func (a app) edit(t *testing.T, resources ...string) {
	t.Helper()
	a.SetProgram(t, programIn(a.namespace, resources...))
}

// soleClaim waits for the namespace's first claim, which has to be its only one.
func soleClaim(t *testing.T, user *cluster.User) (name string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		claims := user.Claims(t)
		if len(claims) != 1 {
			return fmt.Errorf("want one claim, got %v", claims)
		}
		name = claims[0]
		return nil
	})
	return name
}
