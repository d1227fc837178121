package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/pulwark/pulwark/test/cluster"
)

//go:embed builtins.rego
var peerBuiltins string

// The peers keep no index that a rule defines, and cannot ask the authorizer.
var unportable = []string{"pulwark.lookup", "pulwark.authorize"}

var kindsByResource = map[string]schema.GroupKind{
	"*":                          {Group: "*", Kind: "*"},
	"namespaces":                 {Kind: "Namespace"},
	"programs.pulumi.com":        {Group: "pulumi.com", Kind: "Program"},
	"stacks.pulumi.com":          {Group: "pulumi.com", Kind: "Stack"},
	"updates.auto.pulumi.com":    {Group: "auto.pulumi.com", Kind: "Update"},
	"workspaces.auto.pulumi.com": {Group: "auto.pulumi.com", Kind: "Workspace"},

	"customresourcedefinitions.apiextensions.k8s.io": {Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
}

// A ruleSet is the default profile's validating rules, as far as the peers can run them.
type ruleSet struct {
	rules   []rule
	library []definition
	// switchedOff are the ids of the rules that the peers cannot run.
	switchedOff []string
}

type rule struct {
	id          string
	warnsOnly   bool
	match       []match
	parameters  map[string]json.RawMessage
	definitions []definition
}

type match struct {
	Resources, Operations []string
	Preview               bool
}

func readRules() (ruleSet, error) {
	var set ruleSet
	err := eachModule("policies/lib/*.rego", func(_, module string) error {
		set.library = append(set.library, definitionsOf(module)...)
		return nil
	})
	if err != nil {
		return set, err
	}
	err = eachModule("policies/rules/*/*.rego", set.add)
	return set, err
}

func eachModule(pattern string, use func(name, module string) error) error {
	paths, err := filepath.Glob(cluster.Path(pattern))
	if err != nil {
		return err
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.rego") }) {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		module := strings.ReplaceAll(string(text), "json.unmarshal(", "pulwark.parsed(")
		if err := use(strings.TrimSuffix(filepath.Base(path), ".rego"), module); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (s *ruleSet) add(name, module string) error {
	var metadata struct {
		Custom struct {
			Match      []match
			Mode       json.RawMessage
			Parameters map[string]struct{ Default json.RawMessage }
		}
	}
	comment, _, _ := strings.Cut(strings.TrimPrefix(module, "# METADATA"), "\npackage ")
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(comment, "\n#", "\n")), &metadata); err != nil {
		return err
	}
	mode := baselineMode(metadata.Custom.Mode)
	r := rule{
		id:          strings.ReplaceAll(name, "_", "-"),
		warnsOnly:   mode == "warn",
		match:       slices.DeleteFunc(metadata.Custom.Match, func(m match) bool { return m.Preview }),
		parameters:  map[string]json.RawMessage{},
		definitions: definitionsOf(module),
	}
	if mode == "off" || len(r.match) == 0 || !defines(r.definitions, "deny") {
		return nil
	}
	for name, parameter := range metadata.Custom.Parameters {
		if parameter.Default != nil {
			r.parameters[name] = parameter.Default
		}
	}

	references := referencesIn(r.text() + neededBy(s.library, r))
	if slices.ContainsFunc(references, func(ref string) bool { return slices.Contains(unportable, ref) }) {
		s.switchedOff = append(s.switchedOff, r.id)
		return nil
	}
	for _, ref := range references {
		if builtin, own := strings.CutPrefix(ref, "pulwark."); own && !defines(definitionsOf(peerBuiltins), builtin) {
			return fmt.Errorf("test/bench/builtins.rego has no equivalent of %s", ref)
		}
	}
	for _, m := range r.match {
		for _, resource := range m.Resources {
			if _, known := kindsByResource[resource]; !known {
				return fmt.Errorf("test/bench does not know the kind of %s", resource)
			}
		}
	}
	s.rules = append(s.rules, r)
	return nil
}

// baselineMode reads a mode that is one word, or one for each profile.
func baselineMode(given json.RawMessage) string {
	var mode struct{ Baseline string }
	if json.Unmarshal(given, &mode) != nil {
		return strings.Trim(string(given), `"`)
	}
	return mode.Baseline
}

func (r rule) text() string { return textOf(r.definitions, func(definition) bool { return true }) }

// module is the rule as a peer takes it.
func (r rule) module(packageName string) string {
	return "package " + packageName + "\n\nimport data.lib.common as lib\nimport data.lib.pulwark\n\n" + r.text()
}

// libraries are the modules that the rules import.
func (s *ruleSet) libraries(rules ...rule) []string {
	return []string{"package lib.common\n\nimport data.lib.pulwark\n\n" + neededBy(s.library, rules...), peerBuiltins}
}

// chartValues has Pulwark run the same rules as the peers.
func (s *ruleSet) chartValues() string {
	var settings []string
	for _, id := range s.switchedOff {
		settings = append(settings, id+`: {mode: "off"}`)
	}
	return "rules: {" + strings.Join(settings, ", ") + "}"
}
