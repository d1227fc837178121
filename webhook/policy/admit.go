package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

// Admit compiles a Policy beside the others. Only its own mistakes count, so that a bad Policy
// can always be fixed or deleted.
func (l *Loader) Admit(ctx context.Context, request engine.Request) ([]engine.Finding, error) {
	if request.Operation == engine.Delete || request.Old.Exists() && request.Old.Object("spec").Term().Equal(request.Object.Object("spec").Term()) {
		return nil, nil
	}
	var findings []engine.Finding
	find := func(action engine.Action, text string) {
		for line := range strings.Lines(text) {
			findings = append(findings, engine.Finding{Rule: "policy", Action: action, Subject: request.Name(), Message: strings.TrimSpace(line)})
		}
	}
	candidate := engine.Source{Name: request.Name().Name}
	if err := v1alpha1.UnmarshalStrict(document.Encode(request.Object.Object("spec").Term()), &candidate.Spec); err != nil {
		find(engine.Deny, err.Error())
		return findings, nil
	}

	// Live, since one kubectl apply may bring a rule and then a Policy that sets it.
	others, err := Stored(ctx, l.Facts, true)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(other v1alpha1.Policy) bool { return other.Name == candidate.Name })
	rules, problems, err := engine.LoadDespiteProblems(slices.Concat(l.Files.Sources(), sourcesOf(others), []engine.Source{candidate}))
	if err != nil {
		return nil, err
	}
	if problem := problems[len(problems)-1]; problem != nil {
		find(engine.Deny, problem.Error())
		return findings, nil
	}
	advice := advise(ctx, l.Facts.Client, rules)
	find(engine.Warn, strings.Join(advice[candidate.Name], "\n"))
	return findings, nil
}
