package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manifest"
	"github.com/pulwark/pulwark/internal/parallel"
	"github.com/pulwark/pulwark/internal/report"
)

func (c *checker) judgeChanges(ctx context.Context, changes []change) error {
	if err := c.patchFacts(ctx); err != nil {
		return err
	}
	verdicts := make([]engine.Verdict, len(changes))
	err := c.each(len(changes), func(i int) (err error) {
		if verdicts[i], err = c.judge(ctx, changes[i].request); err != nil {
			return changes[i].source.Errorf(nil, "%v", err)
		}
		return nil
	})
	if err = errors.Join(err, c.checkSettings(changes)); err != nil {
		return err
	}

	for i, change := range changes {
		place := func(finding engine.Finding) report.Finding {
			return report.Finding{Finding: finding, File: change.source.File, Line: change.source.LineOf(slices.Concat(change.within, finding.Field))}
		}
		for _, finding := range verdicts[i].Findings {
			c.report.Findings = append(c.report.Findings, place(finding))
		}
		for _, finding := range verdicts[i].Excepted {
			c.report.Excepted = append(c.report.Excepted, place(finding))
		}
	}
	c.report.Checked += len(changes)
	return nil
}

// each runs in parallel, unless explanations must come in order.
func (c *checker) each(n int, do func(int) error) error {
	if c.Explain == nil {
		return parallel.Each(n, do)
	}
	for i := range n {
		if err := do(i); err != nil {
			return err
		}
	}
	return nil
}

// judge does what the API server does: it mutates, then validates.
func (c *checker) judge(ctx context.Context, request engine.Request) (engine.Verdict, error) {
	ctx, explain := c.explaining(ctx, request.Operation+" "+request.Name().String())
	mutation, err := c.engine.Mutate(ctx, request, c.facts)
	if err != nil {
		return engine.Verdict{}, err
	}
	verdict, err := c.engine.Validate(ctx, mutation.Request, c.facts)
	verdict.Findings, verdict.Excepted = append(mutation.Findings, verdict.Findings...), append(mutation.Excepted, verdict.Excepted...)
	return verdict, errors.Join(err, explain())
}

// checkSettings refuses the Policies and Exceptions among the changes that admission would refuse.
func (c *checker) checkSettings(changes []change) error {
	var (
		problems []error
		policies []engine.Source
		sources  []manifest.Document
		excepted []ruleNamed
	)
	for _, change := range changes {
		if change.request.Kind.Group != v1alpha1.GroupVersion.Group || change.request.Operation == engine.Delete {
			continue
		}
		switch change.request.Kind.Kind {
		case "Policy":
			var policy v1alpha1.Policy
			problems = append(problems, change.source.Decode(change.within, &policy))
			policies, sources = append(policies, engine.Source{Name: policy.Name, Spec: policy.Spec}), append(sources, change.source)
		case "Exception":
			var exception v1alpha1.Exception
			if err := change.source.Decode(change.within, &exception); err != nil {
				problems = append(problems, err)
			} else if err := exception.Spec.Validate(time.Now(), c.MaxExceptionDuration); err != nil {
				problems = append(problems, change.source.Errorf(nil, "%v", err))
			}
			for _, id := range exception.Spec.Rules {
				excepted = append(excepted, ruleNamed{id, change.source})
			}
		}
	}
	rules := c.engine
	if len(policies) > 0 {
		others := slices.DeleteFunc(slices.Clone(c.Sources), func(source engine.Source) bool {
			return slices.ContainsFunc(policies, func(policy engine.Source) bool { return policy.Name == source.Name })
		})
		loaded, mistakes, err := engine.LoadDespiteProblems(append(others, policies...))
		problems, rules = append(problems, err), cmp.Or(loaded, rules)
		for i, mistake := range mistakes[len(others):] {
			if mistake != nil {
				problems = append(problems, sources[i].Errorf(nil, "%v", mistake))
			}
		}
	}
	for _, named := range excepted {
		if _, err := rules.Rule(named.id); err != nil {
			problems = append(problems, named.source.Errorf(nil, "spec.rules: %v", err))
		}
	}
	for _, exception := range c.engine.Exceptions() { // these may name rules that only the cluster has
		for _, id := range exception.Spec.Rules {
			if err := rules.Misspelt(id); err != nil {
				problems = append(problems, fmt.Errorf("the Exception %s: %w", exception.Name, err))
			}
		}
	}
	return errors.Join(problems...)
}

// ruleNamed is a rule's id in an Exception.
type ruleNamed struct {
	id     string
	source manifest.Document
}
