package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/pulwark/pulwark/test/cluster"
)

const opaEntryPoint = `package system

main := {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}

response := {"uid": input.request.uid, "allowed": true, "warnings": sort(warn)} if {
	count(deny) == 0
} else := {
	"uid": input.request.uid, "allowed": false, "warnings": sort(warn),
	"status": {"code": 400, "message": concat("\n", deny)},
}
`

// A route tests only for equality, so OPA's rule index picks the routes of a request without trying the rest.
const opaRoute = `
%s contains concat("", ["[%s] ", finding.msg]) if {
%s	some finding in data.rules.%s.%s
}
`

func (r *rig) startOPA(ctx context.Context, set ruleSet) (*server, error) {
	files := opaModules(set)
	var err error
	if files["data.json"], err = r.opaData(ctx, set); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(r.Dir, "opa-")
	if err != nil {
		return nil, err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	s := &server{name: "OPA", address: loopback(cluster.FreePort()), path: "/", trust: r.trust}
	certificate, key := keyPair(r.certificates)
	command := exec.Command(r.Tool("opa"), "run", "--server", "--addr="+s.address, "--tls-cert-file="+certificate, "--tls-private-key-file="+key,
		"--skip-version-check", "--log-level=error", "--optimize-store-for-read-speed", dir)
	command.Env = []string{}
	s.Process, err = r.Spawn(command)
	return s, err
}

// opaModules read the AdmissionReview as it arrives. Passing each rule an input of its own,
// by `with`, would stop OPA from sharing the library's results among them.
func opaModules(set ruleSet) map[string]string {
	modules := map[string]string{"main.rego": opaEntryPoint}
	for i, library := range set.libraries(set.rules...) {
		modules[fmt.Sprintf("lib%d.rego", i)] = library
	}
	for _, r := range set.rules {
		name := strings.ReplaceAll(r.id, "-", "_")
		modules[name+".rego"] = strings.ReplaceAll(r.module("rules."+name), "input.parameters", fmt.Sprintf("data.parameters[%q]", r.id))
		action := "deny"
		if r.warnsOnly {
			action = "warn"
		}
		for _, conditions := range opaConditions(r) {
			modules["main.rego"] += fmt.Sprintf(opaRoute, action, r.id, conditions, name, "deny")
			if defines(r.definitions, "warn") {
				modules["main.rego"] += fmt.Sprintf(opaRoute, "warn", r.id, conditions, name, "warn")
			}
		}
	}
	for name, module := range modules {
		modules[name] = strings.ReplaceAll(module, "input.review", "input.request")
	}
	return modules
}

// opaConditions has an entry for each kind and operation that the rule matches.
func opaConditions(r rule) []string {
	equals := func(field, value string) string {
		if value == "*" {
			return ""
		}
		return fmt.Sprintf("\tinput.request.%s == %q\n", field, value)
	}
	conditions := map[string]bool{}
	for _, m := range r.match {
		for _, resource := range m.Resources {
			kind := kindsByResource[resource]
			for _, operation := range m.Operations {
				conditions[equals("kind.group", kind.Group)+equals("kind.kind", kind.Kind)+equals("operation", operation)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(conditions))
}

// opaData holds the rules' parameters and the Namespaces. The cluster has none of the other kinds that rules read.
func (r *rig) opaData(ctx context.Context, set ruleSet) (string, error) {
	var list corev1.NamespaceList
	if err := r.Admin.Client.List(ctx, &list); err != nil {
		return "", err
	}
	namespaces := map[string]corev1.Namespace{}
	for _, namespace := range list.Items {
		namespace.APIVersion, namespace.Kind = "v1", "Namespace"
		namespaces[namespace.Name] = namespace
	}
	parameters := map[string]map[string]json.RawMessage{}
	for _, rule := range set.rules {
		parameters[rule.id] = rule.parameters
	}
	return fmt.Sprintf(`{"parameters": %s, "inventory": {"cluster": {"v1": {"Namespace": %s}}}}`, toJSON(parameters), toJSON(namespaces)), nil
}
