package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/inventory"
)

// Rule is a Rego package that gives findings or patches.
type Rule struct {
	ID, Title, Description string
	// Family is the folder of a built-in rule, and empty for a user's.
	Family string
	// Source names the Policy or the files that a user's rule came from.
	Source string
	Metadata

	program    *program
	path       ast.Ref
	entries    []entry // the sets of findings that the package defines
	patch      *entry
	index      *inventory.Index
	onlyWarns  bool        // has no set but warn, so that its failure refuses nothing
	private    bool        // must not share helpers' results with other rules
	broken     error       // the rule did not load, and so fails wherever it would have run
	constraint *Constraint // set for Gatekeeper's rules
}

// Metadata is the custom block of a package's METADATA.
type Metadata struct {
	Match      []Match              `json:"match"`
	Mode       Modes                `json:"mode"`
	Parameters map[string]Parameter `json:"parameters"`
	// Reads lists the resources that the rule asks facts about.
	Reads []string `json:"reads"`
	// Index is the resource whose objects the rule's `index` set files under keys.
	Index string `json:"index"`
}

// Match selects the requests that a rule sees.
type Match struct {
	// Resources are PLURAL.GROUP, each with an optional /SUBRESOURCE. * stands for any.
	Resources  []string `json:"resources"`
	Operations []string `json:"operations"`
	// By is "run" for the requests of workspace pods only. The rule then has the settings of the pod's namespace.
	By      string `json:"by"`
	Preview bool   `json:"preview"`
}

// Modes is a rule's default mode in each profile.
type Modes struct {
	Baseline   v1alpha1.Mode `json:"baseline"`
	Restricted v1alpha1.Mode `json:"restricted"`
}

// UnmarshalJSON accepts one mode for both profiles.
func (m *Modes) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		type plain Modes
		return v1alpha1.UnmarshalStrict(data, (*plain)(m))
	}
	err := m.Baseline.UnmarshalJSON(data)
	m.Restricted = m.Baseline
	return err
}

// In returns the mode in a profile.
func (m Modes) In(profile string) v1alpha1.Mode {
	if profile == v1alpha1.Restricted {
		return cmp.Or(m.Restricted, v1alpha1.Enforce)
	}
	return cmp.Or(m.Baseline, v1alpha1.Enforce)
}

// BuiltIn reports whether the rule ships with Pulwark.
func (r *Rule) BuiltIn() bool { return r.Family != "" }

// StoredIndex returns the index that the rule defines, or nil.
func (r *Rule) StoredIndex() *inventory.Index { return r.index }

var defaultMatch = []Match{{Resources: []string{"stacks.pulumi.com"}, Operations: []string{Create, Update}}}

// newRule describes the package at path from the METADATA of its modules.
func newRule(path ast.Ref, modules []*ast.Module) (*Rule, error) {
	rule := &Rule{ID: ruleID(path), path: path}
	rule.Match = defaultMatch
	for _, module := range modules {
		for _, annotations := range module.Annotations {
			if annotations.Scope != "package" {
				if _, misplaced := annotations.Custom["match"]; misplaced {
					return rule, located(annotations.Location, "METADATA with a match must stand directly above the package line")
				}
				continue
			}
			if key := strayKey.FindSubmatch(annotations.Location.Text); key != nil {
				return rule, located(annotations.Location, "METADATA: %s must stand under custom", key[1])
			}
			rule.Title, rule.Description = annotations.Title, strings.TrimSpace(annotations.Description)
			metadata, err := readMetadata(annotations.Custom)
			if err != nil {
				return rule, located(annotations.Location, "METADATA custom: %v", err)
			}
			rule.Metadata = metadata
		}
	}
	return rule, nil
}

// OPA passes over a key at the top that it does not know.
var strayKey = regexp.MustCompile(`(?m)^# ?(match|mode|parameters|reads|index):`)

func ruleID(path ast.Ref) string {
	return strings.ReplaceAll(strings.Trim(path[len(path)-1].String(), `"`), "_", "-")
}

// Other tools keep their own keys under custom, so only a near miss of one of ours is an error.
var nearMiss = regexp.MustCompile(`(?i)^(ma?tch(es|ers?)?|macth|modes?|param(eter)?s?|reads?|index(es)?|resources|operations)$`)

func readMetadata(custom map[string]any) (Metadata, error) {
	ours := map[string]any{}
	for key, value := range custom {
		if nearMiss.MatchString(key) {
			ours[key] = value
		}
	}
	var metadata Metadata
	data, err := json.Marshal(ours)
	if err == nil {
		err = v1alpha1.UnmarshalStrict(data, &metadata)
	}
	problems := []error{err, metadata.Mode.Baseline.Validate(), metadata.Mode.Restricted.Validate()}
	if len(metadata.Match) == 0 {
		metadata.Match = slices.Clone(defaultMatch)
	}
	for i := range metadata.Match {
		problems = append(problems, metadata.Match[i].complete())
	}
	for name, parameter := range metadata.Parameters {
		problems = append(problems, parameter.validate(name))
	}
	return metadata, errors.Join(problems...)
}

// complete fills in what an entry leaves out, and checks the rest.
func (m *Match) complete() error {
	if m.Preview && len(m.Resources) == 0 {
		return nil
	}
	if len(m.Resources) == 0 {
		m.Resources = defaultMatch[0].Resources
	}
	if len(m.Operations) == 0 {
		m.Operations = defaultMatch[0].Operations
	}
	for _, operation := range m.Operations {
		if operation != "*" && !slices.Contains(operations, operation) {
			return fmt.Errorf("operation %q is not one of %s", operation, strings.Join(operations, ", "))
		}
	}
	if m.By != "" && m.By != "run" {
		return fmt.Errorf(`by is %q, but can only be "run"`, m.By)
	}
	for _, resource := range m.Resources {
		name, _, _ := strings.Cut(resource, "/")
		if meant := inventory.Meant(name); meant != "" && !strings.Contains(name, ".") {
			return fmt.Errorf("resource %q needs its group: write %s", name, meant)
		} else if meant != "" {
			return fmt.Errorf("there is no resource %q; did you mean %s?", name, meant)
		}
	}
	return nil
}

// route is what picks the rules for a request.
type route struct {
	kind                             schema.GroupKind
	resource, subresource, operation string
	preview                          bool
}

func (r Request) route() route {
	return route{
		kind:        r.Kind,
		resource:    r.Review.Text("resource", "resource"),
		subresource: r.Review.Text("subResource"),
		operation:   r.Operation,
	}
}

func (m Match) matches(r route) bool {
	if r.preview {
		return m.Preview
	}
	if !slices.Contains(m.Operations, r.operation) && !slices.Contains(m.Operations, "*") {
		return false
	}
	return slices.ContainsFunc(m.Resources, func(pattern string) bool {
		name, subresource, _ := strings.Cut(pattern, "/")
		resource := schema.GroupResource{Group: r.kind.Group, Resource: r.resource}
		return (subresource == "*" || subresource == r.subresource) &&
			(name == "*" || name == "*."+r.kind.Group || strings.EqualFold(name, resource.String()) || inventory.Names(name, r.kind))
	})
}

// sees reports whether a rule has an entry for a route, among those for runs or those for anyone.
func (r *Rule) sees(route route, byRun bool) bool {
	return slices.ContainsFunc(r.Match, func(match Match) bool { return (match.By != "") == byRun && match.matches(route) })
}

func located(location *ast.Location, format string, arguments ...any) error {
	return fmt.Errorf("%s:%d: %s", location.File, location.Row, fmt.Sprintf(format, arguments...))
}
