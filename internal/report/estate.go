package report

import (
	"strings"
	"time"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
)

// Estate is what an audit shows beside its findings.
type Estate struct {
	// Cluster and Time say what was audited and when. Either may be left out.
	Cluster string
	Time    time.Time

	Objects []Object
	Armed   []ArmedStack
	// Exceptions are those that are open.
	Exceptions []v1alpha1.Exception
}

// Level is how hard an object is to delete or replace.
type Level string

// The levels.
const (
	Protected  Level = "protected"
	Guarded    Level = "guarded"
	Disposable Level = "disposable"
)

// Object is an object that has a level, or that a Stack owns.
type Object struct {
	Subject v1alpha1.Subject
	// Level is empty for an object that has none.
	Level Level
	// Stack is the NAMESPACE/NAME of the Stack that created it, if that is known.
	Stack string
}

// ArmedStack is a Stack whose deletion destroys its resources.
type ArmedStack struct {
	Subject v1alpha1.Subject
	// Target is the Pulumi stack that would be destroyed.
	Target string
	Level  Level
	// Lacks is what the destroy needs and would not find, such as "ServiceAccount deployer".
	Lacks []string
}

// Count returns the number of objects at a level.
func (e *Estate) Count(level Level) int {
	n := 0
	for _, object := range e.Objects {
		if object.Level == level {
			n++
		}
	}
	return n
}

// openException is an Exception as every format shows it.
type openException struct {
	Name      string   `json:"name"`
	Subjects  []string `json:"subjects"`
	Rules     []string `json:"rules"`
	Reason    string   `json:"reason"`
	Author    string   `json:"author"`
	ExpiresAt string   `json:"expiresAt"`
}

func (e *Estate) openExceptions() []openException {
	return convert(e.Exceptions, func(exception v1alpha1.Exception) openException {
		return openException{
			Name:      exception.Name,
			Subjects:  convert(exception.Spec.Subjects, v1alpha1.Subject.String),
			Rules:     append([]string{}, exception.Spec.Rules...),
			Reason:    exception.Spec.Reason,
			Author:    exception.Annotations[v1alpha1.AuthorAnnotation],
			ExpiresAt: exception.Spec.ExpiresAt.UTC().Format(time.RFC3339),
		}
	})
}

// Scope names the rules that the Exception lifts.
func (e openException) Scope() string {
	if len(e.Rules) == 0 {
		return "all rules"
	}
	return strings.Join(e.Rules, ", ")
}

// convert never returns nil, so that JSON has [] and not null.
func convert[From, To any](items []From, each func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = each(item)
	}
	return converted
}
