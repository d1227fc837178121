package ruletest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/manifest"
	"github.com/pulwark/pulwark/internal/policyfile"
)

// judge is the rules of one of a suite's tests.
type judge struct {
	engine *engine.Engine
	// own says that the test's files define rules. Only their findings count then.
	own bool
	// asGator takes examples as they are: Gatekeeper's have no namespace and are often incomplete.
	asGator bool
}

func (s suite) load(test suiteTest) (judge, error) {
	switch {
	case test.Template == "":
		return judge{}, errors.New("the test names no template")
	case test.Expansion != "":
		return judge{}, errors.New("expansion is not supported")
	}
	paths := []string{s.path(test.Template)}
	if test.Constraint != "" {
		paths = append(paths, s.path(test.Constraint))
	}
	set, err := policyfile.Load(paths)
	if err != nil {
		return judge{}, err
	}
	if len(set.Sources) == 0 {
		return judge{}, errors.New("the test's files define no rule: a ConstraintTemplate needs a constraint")
	}
	var loaded *engine.Engine
	asGator := len(set.Sources[0].Constraints) > 0
	if asGator { // no built-in rule has a say, so none need be compiled
		loaded, err = engine.LoadFor(set.Sources, engine.Use{})
	} else {
		loaded, err = engine.Load(set.Sources)
	}
	if err != nil {
		return judge{}, err
	}
	own := slices.ContainsFunc(loaded.Rules(), func(rule *engine.Rule) bool { return !rule.BuiltIn() })
	return judge{engine: loaded, own: own, asGator: asGator}, nil
}

func (s suite) runCase(ctx context.Context, j judge, each suiteCase) error {
	if each.Object == "" || len(each.Assertions) == 0 {
		return errors.New("a case needs an object and assertions")
	}
	objects, err := j.read(s.path(each.Object))
	if err != nil {
		return err
	}
	if len(objects) != 1 {
		return fmt.Errorf("%s holds %d objects, not one", each.Object, len(objects))
	}
	facts := inventory.NewFiles()
	for _, path := range each.Inventory {
		others, err := j.read(s.path(path))
		if err != nil {
			return err
		}
		for _, other := range others {
			facts.Put(other)
		}
	}
	findings, err := j.findings(ctx, requestFor(objects[0]), facts)
	if err != nil {
		return err
	}
	var problems []error
	for _, assertion := range each.Assertions {
		problems = append(problems, assertion.check(findings))
	}
	if err = errors.Join(problems...); err != nil {
		for _, finding := range findings {
			err = errors.Join(err, fmt.Errorf("found: %s", finding))
		}
	}
	return err
}

func (j judge) read(path string) ([]document.Object, error) {
	documents, err := manifest.File{Path: path}.Read(manifest.Options{Unchecked: j.asGator})
	var objects []document.Object
	for _, d := range documents {
		if kind := d.Object.GroupVersionKind().GroupKind(); !j.asGator && !inventory.ClusterScoped(kind) {
			d.Object = d.Object.WithText(cmp.Or(d.Object.Namespace(), "default"), "metadata", "namespace")
		}
		objects = append(objects, d.Object)
	}
	return objects, err
}

// requestFor returns the request to create an object or, for an AdmissionReview, its request
// with what it leaves out filled in.
func requestFor(object document.Object) engine.Request {
	if object.Text("kind") != "AdmissionReview" {
		return engine.NewRequest(object, document.Object{})
	}
	given := object.Object("request")
	request := engine.NewRequest(given.Object("object"), given.Object("oldObject"))
	given.Each(func(key string, value *ast.Term) { request.Review = request.Review.With(value, key) })
	request.Operation = request.Review.Text("operation")
	return request
}

func (j judge) findings(ctx context.Context, request engine.Request, facts inventory.Facts) ([]engine.Finding, error) {
	if !request.Subject().Exists() {
		return nil, errors.New("the AdmissionReview has no request.object or, for a delete, no request.oldObject")
	}
	mutation, err := j.engine.Mutate(ctx, request, facts)
	if err != nil {
		return nil, err
	}
	verdict, err := j.engine.Validate(ctx, mutation.Request, facts)
	findings := slices.DeleteFunc(slices.Concat(mutation.Findings, verdict.Findings), func(finding engine.Finding) bool {
		rule, _ := j.engine.Rule(finding.Rule)
		return j.own && rule.BuiltIn()
	})
	for _, finding := range findings {
		if finding.Failed { // it must not pass for the violation that a case expects
			err = errors.Join(err, errors.New(finding.String()))
		}
	}
	return findings, err
}

// assertion says how many findings have a message that matches a regular expression.
type assertion struct {
	// Violations is a number, "no", or by default "yes" for at least one. YAML makes booleans of the bare words.
	Violations any    `json:"violations"`
	Message    string `json:"message"`
}

func (a assertion) check(findings []engine.Finding) error {
	pattern, err := regexp.Compile(a.Message)
	if err != nil {
		return fmt.Errorf("message: %w", err)
	}
	got := 0
	for _, finding := range findings {
		if pattern.MatchString(finding.Message) {
			got++
		}
	}
	want, holds := "at least 1", got > 0
	switch a.Violations {
	case nil, true, "yes":
	case false, "no":
		want, holds = "0", got == 0
	default:
		exactly, ok := a.Violations.(int64)
		if !ok || exactly < 0 {
			return errors.New("violations must be yes, no or a count")
		}
		want, holds = strconv.FormatInt(exactly, 10), int64(got) == exactly
	}
	switch {
	case holds:
		return nil
	case a.Message == "":
		return fmt.Errorf("violations: got %d, want %s", got, want)
	default:
		return fmt.Errorf("violations that match %q: got %d, want %s", a.Message, got, want)
	}
}
