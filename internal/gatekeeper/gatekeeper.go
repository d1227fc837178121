// Package gatekeeper translates Gatekeeper's ConstraintTemplates and Constraints into rules for the engine.
package gatekeeper

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manifest"
)

const (
	templatesGroup   = "templates.gatekeeper.sh"
	constraintsGroup = "constraints.gatekeeper.sh"
)

// These say how to run or test Gatekeeper itself, and lie beside templates in many a folder.
var ignoredGroups = []string{"config.gatekeeper.sh", "syncset.gatekeeper.sh", "test.gatekeeper.sh", "status.gatekeeper.sh"}

// ErrInvalidConstraint marks a Constraint that does not fit its template.
var ErrInvalidConstraint = errors.New("invalid Constraint")

// Owns reports whether a document is meant to make Gatekeeper judge or change objects.
func Owns(d manifest.Document) bool {
	group := d.Object.GroupVersionKind().Group
	return strings.HasSuffix(group, "gatekeeper.sh") && !slices.Contains(ignoredGroups, group)
}

// Translate returns a rule for each Constraint among documents, which hold their templates too.
func Translate(documents []manifest.Document) ([]engine.Constraint, error) {
	var (
		templates   = map[string]*template{}
		constraints []manifest.Document
		uses        = map[string]int{}
		problems    []error
	)
	for _, d := range documents {
		switch kind := d.Object.GroupVersionKind(); {
		case kind.Group == constraintsGroup:
			constraints = append(constraints, d)
			uses[d.Object.Name()]++
		case kind.Group == templatesGroup && kind.Kind == "ConstraintTemplate":
			t, err := readTemplate(d)
			if err != nil {
				problems = append(problems, err)
			} else if other := templates[t.kind]; other != nil {
				problems = append(problems, d.Errorf(nil, "%q is already defined by the template in %s", t.kind, other.document.File))
			} else {
				templates[t.kind] = t
			}
		default:
			problems = append(problems, d.Errorf(manifest.Field("kind"), "%q is not supported: of Gatekeeper's kinds, only ConstraintTemplates and Constraints load", kind.GroupKind()))
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}

	var rules []engine.Constraint
	for _, d := range constraints {
		kind := d.Object.Text("kind")
		t := templates[kind]
		if t == nil {
			problems = append(problems, d.Errorf(manifest.Field("kind"), "no ConstraintTemplate among the policy files defines %q", kind))
			continue
		}
		rule, err := t.instantiate(d)
		if uses[rule.ID] > 1 { // a Constraint's name is unique only within its kind
			rule.ID = strings.ToLower(kind) + "-" + rule.ID
		}
		rules, problems = append(rules, rule), append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return rules, nil
}

type constraintSpec struct {
	Match             match          `json:"match"`
	Parameters        any            `json:"parameters"`
	EnforcementAction string         `json:"enforcementAction"`
	ScopedActions     []scopedAction `json:"scopedEnforcementActions"`
}

type scopedAction struct {
	Action string             `json:"action"`
	Points []enforcementPoint `json:"enforcementPoints"`
}

type enforcementPoint struct {
	Name string `json:"name"`
}

func (t *template) instantiate(d manifest.Document) (engine.Constraint, error) {
	rule := engine.Constraint{
		ID: d.Object.Name(), Title: t.title,
		Modules: t.modules, Package: entryPackage, Reads: t.reads, Inventory: t.reads.inventory,
	}
	if t.modules == nil {
		return rule, t.document.Errorf(manifest.Field("spec", "targets"), "%q has no Rego, and CEL is not supported", t.kind)
	}
	if rule.ID == "" {
		return rule, d.Errorf(nil, "metadata.name is missing")
	}
	var spec constraintSpec
	if err := d.Decode(manifest.Field("spec"), &spec); err != nil {
		return rule, fmt.Errorf("%w (%w)", err, ErrInvalidConstraint)
	}
	matcher, badMatch := spec.Match.compile(d)
	mode, badMode := spec.mode(d)
	parameters, badParameters := t.parameters(d)
	if err := errors.Join(badMatch, badMode, badParameters); err != nil {
		return rule, fmt.Errorf("%w (%w)", err, ErrInvalidConstraint)
	}
	rule.Match = []engine.Match{{Resources: spec.Match.resources(), Operations: t.operations}}
	rule.Applies, rule.Mode, rule.Parameters = matcher.applies, mode, parameters
	return rule, nil
}

var (
	modes = map[string]v1alpha1.Mode{"deny": v1alpha1.Enforce, "warn": v1alpha1.Warn, "dryrun": v1alpha1.Audit}
	// atAdmission says of each enforcement point whether it judges requests.
	atAdmission = map[string]bool{"*": true, "validation.gatekeeper.sh": true, "vap.k8s.io": true, "audit.gatekeeper.sh": false, "gator.gatekeeper.sh": false}
)

// mode returns the strongest action at admission. A rule has one mode at every door, so a
// Constraint that is scoped away from admission only records.
func (s constraintSpec) mode(d manifest.Document) (v1alpha1.Mode, error) {
	field := manifest.Field("spec", "enforcementAction")
	switch {
	case s.EnforcementAction == "":
		return v1alpha1.Enforce, nil
	case modes[s.EnforcementAction] != "":
		return modes[s.EnforcementAction], nil
	case s.EnforcementAction != "scoped":
		return "", d.Errorf(field, "enforcementAction %q is not one of deny, warn, dryrun, scoped", s.EnforcementAction)
	case len(s.ScopedActions) == 0:
		return "", d.Errorf(field, "enforcementAction scoped needs scopedEnforcementActions")
	}
	field = manifest.Field("spec", "scopedEnforcementActions")
	strongest := v1alpha1.Audit
	for _, scoped := range s.ScopedActions {
		mode := modes[scoped.Action]
		if mode == "" || len(scoped.Points) == 0 {
			return "", d.Errorf(field, "each scoped action needs enforcementPoints, and an action of deny, warn or dryrun")
		}
		for _, point := range scoped.Points {
			if admits, known := atAdmission[point.Name]; !known {
				return "", d.Errorf(field, "unknown enforcement point %q", point.Name)
			} else if admits && strongest.Weaker(mode) {
				strongest = mode
			}
		}
	}
	return strongest, nil
}
