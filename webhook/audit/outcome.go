package audit

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/report"
)

// Outcome is what one audit found.
type Outcome struct {
	Time time.Time
	// Checked counts the objects that the rules judged.
	Checked int
	// Objects are those with a finding, a level or a creator, by namespace, kind and name.
	Objects    []*Object
	Exceptions []v1alpha1.Exception
	// Gaps say why findings may be missing. With any, an audit that denies nothing is no clean pass.
	Gaps  []string
	Notes []string

	rules   []*engine.Rule
	judging time.Duration // summed over the objects
	// unlisted is why some kind is missing, so that a finding's absence proves nothing.
	unlisted error
}

// Object is what is known of one stored object.
type Object struct {
	engine.Standing
	engine.Verdict

	Reference corev1.ObjectReference
	// Target is the Pulumi stack of an armed Stack.
	Target string

	owner types.UID // the Stack behind a Workspace or an Update
}

func (o *Object) subject() v1alpha1.Subject {
	return v1alpha1.Subject{Kind: o.Reference.Kind, Namespace: o.Reference.Namespace, Name: o.Reference.Name}
}

// tidy sorts the objects, and drops the findings of a Workspace or an Update that repeat its Stack's.
// A denial stays: the engine would have lowered it had the Stack supplied the fault.
func (o *Outcome) tidy() {
	slices.SortFunc(o.Objects, func(x, y *Object) int {
		a, b := &x.Reference, &y.Reference
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	owners := map[types.UID]*Object{}
	for _, object := range o.Objects {
		if object.Reference.Kind == "Stack" {
			owners[object.Reference.UID] = object
		}
	}
	for _, object := range o.Objects {
		if stack := owners[object.owner]; stack != nil && stack.Reference.Namespace == object.Reference.Namespace {
			repeats := func(finding engine.Finding) bool {
				sameRule := func(other engine.Finding) bool { return other.Rule == finding.Rule }
				return finding.Action != engine.Deny && (slices.ContainsFunc(stack.Findings, sameRule) || slices.ContainsFunc(stack.Excepted, sameRule))
			}
			object.Findings, object.Excepted = slices.DeleteFunc(object.Findings, repeats), slices.DeleteFunc(object.Excepted, repeats)
		}
	}
}

// Report gives the outcome for the output formats.
func (o *Outcome) Report(cluster string) report.Report {
	estate := &report.Estate{Cluster: cluster, Time: o.Time, Exceptions: o.Exceptions}
	r := report.Report{Checked: o.Checked, Notes: slices.Concat(o.Notes, o.Gaps), Titles: map[string]string{}, Estate: estate}
	for _, rule := range o.rules {
		r.Titles[rule.ID] = rule.Title
	}
	for _, object := range o.Objects {
		for _, finding := range object.Findings {
			r.Findings = append(r.Findings, report.Finding{Finding: finding})
		}
		for _, finding := range object.Excepted {
			r.Excepted = append(r.Excepted, report.Finding{Finding: finding})
		}
		level := report.Level(object.Level)
		if level != "" || object.Creator != "" {
			estate.Objects = append(estate.Objects, report.Object{Subject: object.subject(), Level: level, Stack: object.Creator})
		}
		if object.Armed {
			estate.Armed = append(estate.Armed, report.ArmedStack{Subject: object.subject(), Target: object.Target, Level: level, Lacks: object.Lacks})
		}
	}
	return r
}
