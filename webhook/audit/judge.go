package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/facts"
)

// judge adds one object to the outcome.
func (s *scan) judge(ctx context.Context, resource facts.Resource, object document.Object) {
	if s.Install.holds(resource, object.Namespace(), object.Name()) {
		return
	}
	if reason := object.Text(facts.Unread); reason != "" {
		s.gaps.add(fmt.Sprintf("cannot read %s: %s", engine.NewRequest(object, document.Object{}).Name(), reason))
		return
	}
	began := time.Now()
	standing, err := s.Engine.Standing(ctx, object, holderView{s.snapshot, holder{resource.Kind, object.Name()}})
	if err != nil {
		s.gaps.add(fmt.Sprintf("cannot tell the level of some %s: %v", resource, err))
	}
	// Where it is not known whether an object is Pulumi's, one finding too many is the lesser evil.
	judged := createIsJudged(resource, object, standing.Managed || err != nil)
	var verdict engine.Verdict
	if judged {
		verdict = s.validate(ctx, resource, object)
	}

	defer s.tell(resource)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.outcome.judging += time.Since(began); judged {
		s.outcome.Checked++
	}
	if standing.Level != "" || standing.Creator != "" || standing.Armed || len(verdict.Findings)+len(verdict.Excepted) > 0 {
		s.outcome.Objects = append(s.outcome.Objects, keep(resource, object, standing, verdict))
	}
}

func (s *scan) tell(resource facts.Resource) {
	if s.Progress != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.Progress(resource.String(), s.outcome.Checked)
	}
}

func (s *scan) validate(ctx context.Context, resource facts.Resource, object document.Object) engine.Verdict {
	request, asked := engine.NewRequest(object, document.Object{}), &witness{Facts: s.snapshot}
	verdict, err := s.Engine.Validate(ctx, request, asked)
	if owner := stackBehind(resource, object); owner.Exists() && verdict.Denied() {
		asked = &witness{Facts: withOwner{s.snapshot, owner.Text("name")}}
		verdict, err = s.Engine.Validate(ctx, request, asked)
	}
	if err != nil {
		s.gaps.add(fmt.Sprintf("cannot tell which rules apply to some %s: %v", resource, err))
	}
	verdict.Findings = slices.DeleteFunc(verdict.Findings, func(finding engine.Finding) bool {
		if rule, _ := s.Engine.Rule(finding.Rule); isSecret(resource) && !rule.BuiltIn() {
			return true // it would find fault with the data that was left out
		}
		if finding.Failed {
			s.gaps.add(finding.Rule + " " + finding.Message)
		}
		// The auditor's want of rights is no fault of the object.
		return finding.Failed && asked.unanswered
	})
	return verdict
}

// stackBehind returns the reference from a Workspace or an Update to its Stack.
func stackBehind(resource facts.Resource, object document.Object) document.Object {
	if owner := controllerOf(object); ofOperator(resource) && owner.Text("kind") == "Stack" {
		return owner
	}
	return document.Object{}
}

// withOwner reads one Stack live, as admission does. Its redacted copy cannot show that a credential came from it.
type withOwner struct {
	*snapshot

	stack string
}

func (w withOwner) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	if query.Live && query.Resource == stacks && query.Name == w.stack {
		return w.Cluster.facts.Find(ctx, query)
	}
	return w.snapshot.Find(ctx, query)
}

// witness notices whether a rule asked for a fact in vain.
type witness struct {
	inventory.Facts

	unanswered bool
}

func (w *witness) Find(ctx context.Context, query inventory.Query) ([]document.Object, error) {
	found, err := w.Facts.Find(ctx, query)
	w.unanswered = w.unanswered || err != nil && query.Resource != engine.ExceptionResource
	return found, err
}

// keep copies what the outcome needs. An object's strings are slices of its whole text, secret values included.
func keep(resource facts.Resource, object document.Object, standing engine.Standing, verdict engine.Verdict) *Object {
	text := func(keys ...string) string { return strings.Clone(object.Text(keys...)) }
	kept := &Object{Standing: standing, Verdict: verdict, Reference: corev1.ObjectReference{
		APIVersion: resource.GroupVersion().String(), Kind: resource.Kind,
		Namespace: text("metadata", "namespace"), Name: text("metadata", "name"), UID: types.UID(text("metadata", "uid")),
	}}
	if standing.Armed {
		kept.Target = text("spec", "stack")
	}
	kept.owner = types.UID(strings.Clone(stackBehind(resource, object).Text("uid")))
	for _, findings := range [][]engine.Finding{kept.Findings, kept.Excepted} {
		for i, finding := range findings {
			findings[i] = engine.Finding{
				Rule: finding.Rule, Action: finding.Action, Subject: kept.subject(), Field: clonePath(finding.Field),
				Message: strings.Clone(finding.Message), Fix: strings.Clone(finding.Fix),
				Failed: finding.Failed, ExceptedBy: strings.Clone(finding.ExceptedBy),
			}
		}
	}
	return kept
}

func clonePath(path document.Path) document.Path {
	path = slices.Clone(path)
	for i, step := range path {
		if key, ok := step.(ast.String); ok {
			path[i] = ast.String(strings.Clone(string(key)))
		}
	}
	return path
}
