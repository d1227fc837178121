package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
)

// policy is a source's settings, checked.
type policy struct {
	name     string
	spec     v1alpha1.PolicySpec
	selector labels.Selector // nil governs everything
	settings map[*Rule]setting
	defines  map[*Rule]bool
}

type setting struct {
	mode       v1alpha1.Mode
	parameters document.Object
	err        error
}

// newPolicy keeps what is sound in a spec, and returns what is not.
func (e *Engine) newPolicy(source Source) (*policy, error) {
	p := &policy{name: source.Name, spec: source.Spec, settings: map[*Rule]setting{}, defines: map[*Rule]bool{}}
	problems := []error{
		oneOf("spec.profile", p.spec.Profile, v1alpha1.Baseline, v1alpha1.Restricted),
		oneOf("spec.unlabelled", p.spec.Unlabelled, "guarded", "disposable"),
	}
	if err := oneOf("spec.maxMode", string(p.spec.MaxMode), "enforce", "warn", "audit"); err != nil {
		problems, p.spec.MaxMode = append(problems, err), ""
	}
	if p.spec.NamespaceSelector != nil {
		var err error
		if p.selector, err = metav1.LabelSelectorAsSelector(p.spec.NamespaceSelector); err != nil {
			problems, p.selector = append(problems, fmt.Errorf("spec.namespaceSelector: %w", err)), labels.Nothing()
		}
	}
	for _, id := range slices.Sorted(maps.Keys(p.spec.Rules)) {
		rule, err := e.Rule(id)
		if err != nil {
			problems = append(problems, fmt.Errorf("spec.rules: %w", err))
			continue
		}
		var s setting
		mode, given, err := p.spec.Rules[id].Read()
		if err == nil {
			s.mode = mode
		}
		if err == nil && len(given) > 0 {
			s.parameters, err = rule.parametersFrom(given)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("spec.rules.%s: %w", id, err))
			s.err = fmt.Errorf("its settings in Policy %s are wrong: %w", p.name, err)
		}
		p.settings[rule] = s
	}
	if err := errors.Join(problems...); err != nil {
		return p, fmt.Errorf("Policy %s: %w", p.name, err) //nolint:staticcheck // Policy is a kind.
	}
	return p, nil
}

func oneOf(field, value string, allowed ...string) error {
	if value != "" && !slices.Contains(allowed, value) {
		return fmt.Errorf("%s is %q, not one of %s", field, value, strings.Join(allowed, ", "))
	}
	return nil
}

// Mode returns a rule's mode where no namespace selector matches.
func (e *Engine) Mode(rule *Rule) v1alpha1.Mode {
	return newStep(rule, slices.DeleteFunc(slices.Clone(e.policies), func(p *policy) bool { return p.selector != nil })).mode
}

// plan is the rules for one route under one combination of Policies.
type plan struct {
	validate, mutate []step
	settings         *ast.Term // input.settings
	// byRun says that the rules judge who writes, not what is written: nothing old excuses that.
	byRun bool
}

// step is a rule with its settings.
type step struct {
	*Rule
	setting
	patches bool // maxMode caps findings, not patches
}

type planKey struct {
	route
	policies string // a byte for each Policy: whether it governs
	// byRun selects the rules that match runs; forRun says that those are planned apart.
	byRun, forRun bool
}

// planFor is cached, so the cost of a request does not grow with the rules that it does not match.
func (e *Engine) planFor(key planKey) *plan {
	e.plansMutex.RLock()
	p := e.plans[key]
	e.plansMutex.RUnlock()
	if p != nil {
		return p
	}

	var governing []*policy
	unlabelled := ""
	for i, policy := range e.policies {
		if key.policies[i] == 1 {
			governing, unlabelled = append(governing, policy), cmp.Or(unlabelled, policy.spec.Unlabelled)
		}
	}
	p = &plan{byRun: key.byRun, settings: ast.ObjectTerm(member("unlabelled", ast.StringTerm(cmp.Or(unlabelled, "guarded"))))}
	for _, rule := range e.ordered {
		if !rule.sees(key.route, key.byRun) || key.forRun && rule.sees(key.route, true) {
			continue
		}
		step := newStep(rule, governing)
		if step.mode != v1alpha1.Off && (len(rule.entries) > 0 || rule.broken != nil) {
			p.validate = append(p.validate, step)
		}
		if step.mode != v1alpha1.Off && rule.patch != nil && step.patches {
			p.mutate = append(p.mutate, step)
		}
	}
	// A slow rule that refuses nothing must not use up the time of one that does.
	slices.SortStableFunc(p.validate, func(a, b step) int {
		return slices.Index(actions, a.action()) - slices.Index(actions, b.action())
	})

	for _, text := range []*string{&key.kind.Group, &key.kind.Kind, &key.resource, &key.subresource, &key.operation} {
		*text = strings.Clone(*text) // they are slices of a request
	}
	e.plansMutex.Lock()
	defer e.plansMutex.Unlock()
	if len(e.plans) > 10_000 {
		clear(e.plans)
	}
	e.plans[key] = p
	return p
}

// newStep settles each of a rule's settings by the first Policy that has a say in it.
func newStep(rule *Rule, governing []*policy) step {
	s := step{Rule: rule}
	var maxMode v1alpha1.Mode
	inScope := rule.BuiltIn() || slices.ContainsFunc(governing, func(p *policy) bool { return p.defines[rule] })
	byProfile := inScope && (rule.BuiltIn() || rule.Mode.Baseline != rule.Mode.Restricted)
	for _, policy := range governing {
		given := policy.settings[rule]
		if s.mode = cmp.Or(s.mode, given.mode); s.mode == "" && byProfile && policy.spec.Profile != "" {
			s.mode = rule.Mode.In(policy.spec.Profile)
		}
		if !s.parameters.Exists() && s.err == nil {
			s.parameters, s.err = given.parameters, given.err
		}
		maxMode = cmp.Or(maxMode, policy.spec.MaxMode)
	}
	if !inScope {
		s.mode = cmp.Or(s.mode, v1alpha1.Off)
	}
	s.mode = cmp.Or(s.mode, rule.Mode.In(v1alpha1.Baseline))
	s.patches = s.mode == v1alpha1.Enforce
	if maxMode != "" && maxMode.Weaker(s.mode) {
		s.mode = maxMode
	}
	if !s.parameters.Exists() {
		s.parameters, _ = rule.parametersFrom(nil) // only given parameters can be wrong
	}
	s.err = cmp.Or(rule.broken, s.err)
	return s
}

// action is what the step's mode makes of a member of deny.
func (s step) action() Action {
	switch s.mode {
	case v1alpha1.Enforce:
		return Deny
	case v1alpha1.Warn:
		return Warn
	default:
		return Audit
	}
}
