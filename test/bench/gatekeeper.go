package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

const gatekeeperNamespace = "gatekeeper-system"

// Gatekeeper wants to find its own Pod. The Config copies into data.inventory what builtins.rego reads.
const gatekeeperSettings = `
apiVersion: v1
kind: Pod
metadata: {name: gatekeeper}
spec: {containers: [{name: manager, image: gatekeeper}]}
---
apiVersion: config.gatekeeper.sh/v1alpha1
kind: Config
metadata: {name: config}
spec:
  sync:
    syncOnly:
      - {version: v1, kind: Namespace}
      - {version: v1, kind: PersistentVolumeClaim}
      - {group: apps, version: v1, kind: StatefulSet}
      - {group: pulumi.com, version: v1, kind: Stack}
      - {group: auto.pulumi.com, version: v1alpha1, kind: Workspace}
`

const gatekeeperTemplate = `
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: %s}
spec:
  crd:
    spec:
      names: {kind: %s}
      validation: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      operations: %s
      code: [{engine: Rego, source: {version: v1, rego: %s, libs: %s}}]
`

const gatekeeperConstraint = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: %s
metadata: {name: %s}
spec: {enforcementAction: %s, match: {kinds: [%s]}, parameters: %s}
`

const gatekeeperViolation = `
violation contains {"msg": finding.msg} if some finding in deny
`

// startGatekeeper runs it as its chart does: the webhook has a process to itself, and another makes the constraints' CRDs.
func (r *rig) startGatekeeper(ctx context.Context, set ruleSet) (*server, error) {
	// Its Prometheus endpoint cannot be kept to loopback, so its metrics go to a sink, and only once a day.
	sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	context.AfterFunc(ctx, sink.Close)
	spawn := func(health string, args ...string) (*cluster.Process, error) {
		command := exec.Command(r.Tool("gatekeeper"), append(args,
			"--kubeconfig="+r.Admin.Kubeconfig, "--disable-cert-rotation", "--health-addr="+health,
			"--metrics-backend=opentelemetry", "--otlp-endpoint="+sink.Listener.Addr().String(), "--otlp-metric-interval=24h",
			// The rules need none of these.
			"--enable-external-data=false", "--enable-generator-resource-expansion=false", "--enable-k8s-native-validation=false",
		)...)
		command.Env = []string{"POD_NAME=gatekeeper", "POD_NAMESPACE=" + gatekeeperNamespace}
		return r.Spawn(command)
	}

	templates, constraints := gatekeeperManifests(set)
	if err := r.installGatekeeper(ctx, templates); err != nil {
		return nil, err
	}
	generator, err := spawn(loopback(cluster.FreePort()), "--operation=generate", "--operation=status", "--operation=audit", "--audit-interval=0")
	if err != nil {
		return nil, err
	}
	if err := generator.Await(ctx, func() error { return r.Admin.Apply(constraints).Cause }); err != nil {
		return nil, err
	}
	generator.Kill()

	port, health := cluster.FreePort(), loopback(cluster.FreePort())
	s := &server{name: "Gatekeeper", address: loopback(port), path: "/v1/admit?timeout=10s", trust: r.trust}
	s.Process, err = spawn(health, "--operation=webhook", "--host=127.0.0.1", "--port="+strconv.Itoa(port), "--cert-dir="+r.certificates, "--log-denies")
	if err != nil {
		return nil, err
	}
	// It is ready once it has loaded every template and constraint that it found at its start.
	return s, s.Await(ctx, func() error { return probe(ctx, "http://"+health+"/readyz") })
}

func (r *rig) installGatekeeper(ctx context.Context, templates string) error {
	module, err := exec.CommandContext(ctx, "go", "-C", cluster.Path("test/tools/gatekeeper"),
		"mod", "download", "-json", "github.com/open-policy-agent/gatekeeper/v3").Output()
	var source struct{ Dir string }
	if err == nil {
		err = json.Unmarshal(module, &source)
	}
	if err != nil {
		return fmt.Errorf("finding Gatekeeper's CRDs: %w", err)
	}
	if err := r.Admin.Kubectl("apply", "--server-side", "--validate=false", "-f", filepath.Join(source.Dir, "charts/gatekeeper/crds")).Err(); err != nil {
		return err
	}
	if err := r.createNamespaces(gatekeeperNamespace); err != nil {
		return err
	}
	manifest := sample.Join(sample.Object("v1", "ServiceAccount", "default"), gatekeeperSettings, templates)
	return cluster.Wait(ctx, func() error { return r.Admin.In(gatekeeperNamespace).Apply(manifest).Cause })
}

// gatekeeperManifests gives each rule a template, with only the part of the library that it needs, and a constraint.
func gatekeeperManifests(set ruleSet) (templates, constraints string) {
	var allTemplates, allConstraints []string
	for _, r := range set.rules {
		var operations, kinds []string
		for _, m := range r.match {
			operations = append(operations, m.Operations...)
			for _, resource := range m.Resources {
				kind := kindsByResource[resource]
				kinds = append(kinds, fmt.Sprintf("{apiGroups: [%q], kinds: [%q]}", kind.Group, kind.Kind))
			}
		}
		slices.Sort(operations)
		action := "deny"
		if r.warnsOnly {
			action = "warn"
		}
		name := strings.ReplaceAll(r.id, "-", "")
		kind := strings.ToUpper(name[:1]) + name[1:]
		allTemplates = append(allTemplates, fmt.Sprintf(gatekeeperTemplate,
			name, kind, toJSON(slices.Compact(operations)), toJSON(r.module(name)+gatekeeperViolation), toJSON(set.libraries(r))))
		allConstraints = append(allConstraints, fmt.Sprintf(gatekeeperConstraint, kind, r.id, action, strings.Join(kinds, ", "), toJSON(r.parameters)))
	}
	return sample.Join(allTemplates...), sample.Join(allConstraints...)
}

// toJSON is for values that cannot fail to encode.
func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
