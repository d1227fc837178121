package policy

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
)

const longestCondition = 8192

// report writes each Policy's status. Every replica comes to the same one, so only the first writes.
func (l *Loader) report(ctx context.Context, rules *engine.Engine, policies []v1alpha1.Policy) error {
	advice := advise(ctx, l.Facts.Client, rules)
	l.logAdvice(rules, advice)

	var problems []error
	for _, stored := range policies {
		policy := stored.DeepCopy()
		ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Loaded", Message: "in force", ObservedGeneration: policy.Generation}
		if failure := l.errors[policy.Name]; failure != nil {
			ready.Status, ready.Reason = metav1.ConditionFalse, "DoesNotLoad"
			standing := "; its rules that do not load refuse what they match"
			if policy.Status.LastLoaded != nil {
				standing = "; status.lastLoaded stays in force"
			}
			ready.Message = strings.ReplaceAll(failure.Error(), "\n", "; ") + standing
		} else {
			policy.Status.LastLoaded = &policy.Spec
			if notes := advice[policy.Name]; len(notes) > 0 {
				ready.Reason, ready.Message = "LoadedWithWarnings", "in force, but "+strings.Join(notes, "; ")
			}
		}
		ready.Message = strings.ToValidUTF8(ready.Message[:min(len(ready.Message), longestCondition)], "")
		if meta.SetStatusCondition(&policy.Status.Conditions, ready); !equality.Semantic.DeepEqual(policy.Status, stored.Status) {
			if err := l.Client.Status().Update(ctx, policy); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				problems = append(problems, err)
			}
		}
	}
	return errors.Join(problems...)
}

// logAdvice is how rules from files, which have no status, are heard.
func (l *Loader) logAdvice(rules *engine.Engine, advice map[string][]string) {
	advised := map[string]bool{}
	for _, rule := range rules.Rules() {
		for _, note := range advice[rule.Source] {
			if !advised[note] && !l.advised[note] {
				slog.Warn(note)
			}
			advised[note] = true
		}
	}
	l.advised = advised
}
