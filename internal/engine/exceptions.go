package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
)

// ExceptionResource is how Exceptions are asked for as facts.
const ExceptionResource = "exceptions.pulwark.dev"

type exceptions []v1alpha1.Exception

// exceptions returns those that are open now.
func (s *session) exceptions() (exceptions, error) {
	all := slices.Clone(s.engine.exceptions)
	stored, err := s.find(inventory.Query{Resource: ExceptionResource, Live: s.live})
	for _, object := range stored {
		var exception v1alpha1.Exception
		if json.Unmarshal(document.Encode(object.Term()), &exception) == nil && exception.DeletionTimestamp == nil {
			all = append(all, exception)
		}
	}
	now := time.Now()
	return slices.DeleteFunc(all, func(exception v1alpha1.Exception) bool { return !exception.Open(now) }), err
}

// except sets apart the findings that an Exception covers. Where Exceptions cannot be read, findings stand.
func (s *session) except(findings []Finding) Verdict {
	if len(findings) == 0 {
		return Verdict{}
	}
	s.live = s.live || s.request.changesLabel()
	open, _ := s.exceptions()
	return open.apply(findings, s.request)
}

func (r Request) changesLabel() bool {
	label := func(object document.Object) string { return object.Text("metadata", "labels", v1alpha1.ProtectLabel) }
	return r.Operation == Update && label(r.Old) != label(r.Object)
}

func (open exceptions) apply(findings []Finding, request Request) Verdict {
	var verdict Verdict
	for _, finding := range findings {
		if finding.ExceptedBy = open.covering(finding, request); finding.ExceptedBy != "" {
			verdict.Excepted = append(verdict.Excepted, finding)
		} else {
			verdict.Findings = append(verdict.Findings, finding)
		}
	}
	return verdict
}

// covering names the Exception for a finding's subject or, failing that, those for all that it puts at stake.
func (open exceptions) covering(finding Finding, request Request) string {
	find := func(covers func(v1alpha1.Subject) bool) string {
		for _, exception := range open {
			rules := exception.Spec.Rules
			named := func(rule string) bool { return slices.Contains(rules, rule) }
			if (len(rules) == 0 || named(finding.Rule) || slices.ContainsFunc(finding.alsoExceptedAs, named)) &&
				slices.ContainsFunc(exception.Spec.Subjects, covers) {
				return exception.Name
			}
		}
		return ""
	}

	if name := find(func(subject v1alpha1.Subject) bool {
		if finding.Subject.URN != "" {
			return subject.URN != "" && wildcardMatch(subject.URN, finding.Subject.URN)
		}
		return request.Review.Exists() && request.target().namedBy(subject, request.Operation == Delete)
	}); name != "" {
		return name
	}
	var names []string
	for _, stake := range finding.atStake {
		name := find(func(subject v1alpha1.Subject) bool { return stake.namedBy(subject, true) })
		if name == "" {
			return ""
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// namedBy reports whether a subject stands for the target. A Namespace stands for all in it that is deleted.
func (t target) namedBy(subject v1alpha1.Subject, deleted bool) bool {
	kind := strings.ToLower(subject.Kind)
	if deleted && t.namespace != "" && (kind == "namespace" || kind == "namespaces") && wildcardMatch(subject.Name, t.namespace) {
		return true
	}
	resource := inventory.ResourceOf(t.kind)
	names := []string{strings.ToLower(t.kind.Kind), strings.ToLower(t.kind.String()), resource.Resource, resource.String()}
	// A wildcard kind in one namespace must not reach what is outside all of them.
	inPlace := wildcardMatch(subject.Namespace, t.namespace) || t.namespace == "" && slices.Contains(names, kind)
	return inPlace && wildcardMatch(subject.Name, t.name) && slices.ContainsFunc(names, func(name string) bool { return wildcardMatch(kind, name) })
}

// wildcardMatch knows only * and ?, since URNs hold slashes and brackets.
func wildcardMatch(pattern, text string) bool {
	star, resume := -1, 0
	p := 0
	for t := 0; t < len(text); {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, t
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p++
			t++
		case star >= 0:
			resume++
			p, t = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

func exceptsAllRules(exception v1alpha1.Exception) bool { return len(exception.Spec.Rules) == 0 }

// MayReach reports whether an Exception names a namespace, or objects in it.
func MayReach(exception v1alpha1.Exception, namespace string) bool {
	return slices.ContainsFunc(exception.Spec.Subjects, func(subject v1alpha1.Subject) bool {
		return wildcardMatch(subject.Namespace, namespace) || target{kind: namespaceKind, name: namespace}.namedBy(subject, false)
	})
}
