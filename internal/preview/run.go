package preview

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// run is what the engine reported while it previewed, from a digest or an event stream.
type run struct {
	steps    []*Step // the engine's own, not yet merged
	summary  map[apitype.OpType]int
	finished bool
	failed   bool
	cause    string // the first error
}

// preEvent announces a step. The event that reports its outputs repeats it, and is skipped.
type preEvent struct {
	Metadata struct {
		apitype.StepEventMetadata
		Old *storedResource `json:"old"`
		New *storedResource `json:"new"`
	} `json:"metadata"`
}

func (r *run) addEvent(event *preEvent) error {
	r.finished = false
	m := event.Metadata
	s := &digestStep{Op: m.Op, URN: resource.URN(m.URN), Old: m.Old, New: m.New, Diffs: m.Diffs, ReplaceReasons: m.Keys}
	for path, diff := range m.DetailedDiff {
		s.note(path, diff.Kind)
	}
	return r.add(s)
}

func (r *run) add(s *digestStep) error {
	if err := checkStep(s.Op, s.URN); err != nil {
		return err
	}
	before, err := s.Old.resource(s.URN)
	if err != nil {
		return err
	}
	after, err := s.New.resource(s.URN)
	if err != nil {
		return err
	}
	r.steps = append(r.steps, &Step{
		Op: s.Op, URN: s.URN, Old: before, New: after,
		ReplaceReasons: union(s.ReplaceReasons, nil), Diffs: union(s.Diffs, nil),
	})
	return nil
}

// An error may quote a credential that Pulumi does not know for one: in an address, as a setting, or bare.
var credential = regexp.MustCompile(`(://)\S*(@)|(?i:((?:password|pwd|secret|token|key|sig)"?[=:]"?))[^\s:"&;]+|[\w-]*[A-Za-z0-9]{32}[\w-]*|\b(?:A[KS]IA|glpat-|xox.-)[\w-]+`)

func (r *run) addDiagnostic(d *apitype.DiagnosticEvent) error {
	if d.Severity == "error" && !d.Ephemeral && r.cause == "" {
		line, _, _ := strings.Cut(strings.TrimSpace(colors.Never.Colorize(d.Message)), "\n")
		r.failed, r.cause = true, credential.ReplaceAllString(strings.TrimPrefix(line, "error: "), "$1$3"+Secret+"$2")
	}
	return nil
}

func (r *run) addSummary(s *apitype.SummaryEvent) error {
	r.finished, r.summary = true, s.ResourceChanges
	r.failed = r.failed || s.Result != "" && s.Result != apitype.OperationResultSucceeded
	return nil
}

func (r *run) addFailure(*skipped) error {
	r.failed = true
	return nil
}

func (r *run) preview(format Format, state *State) (*Preview, error) {
	if err := r.checkComplete(); err != nil {
		return nil, err
	}
	r.undoRefreshResults()
	hides := format == Digest && !slices.ContainsFunc(r.steps, func(s *Step) bool { return s.Op == apitype.OpDeleteReplaced })
	steps := merge(r.steps)
	if state == nil {
		state = &State{}
	}
	if err := state.belongsTo(steps); err != nil {
		return nil, err
	}
	for _, step := range steps {
		if step.Old == nil && step.removes() {
			step.Old = state.byURN[step.URN]
		}
	}
	steps = append(steps, state.unmentioned(steps)...)

	// The summary counts the resources that stay. Fewer here, and some are unlisted; more, and some do not stay.
	surplus := -r.summary[apitype.OpSame]
	for _, step := range steps {
		if step.countsAsSame() {
			surplus++
		}
	}
	if hides {
		if err := markHiddenDeletes(steps, surplus); err != nil {
			return nil, err
		}
		for _, leftover := range state.leftovers {
			steps = append(steps, &Step{Op: apitype.OpDelete, URN: leftover.URN, Old: leftover, Leftover: true})
		}
	}
	preview := &Preview{Format: format, Steps: sorted(steps)}
	if len(state.Resources) == 0 {
		preview.Unlisted, preview.MayHideDeletes = max(-surplus, 0), hides && slices.ContainsFunc(steps, deletesFirst)
	}
	return preview, nil
}

func (r *run) checkComplete() error {
	switch {
	case r.failed && r.cause != "":
		return fmt.Errorf("the preview failed, so its steps are incomplete. Pulumi said: %.400q", r.cause)
	case r.failed:
		return errors.New("the preview failed, so its steps are incomplete")
	case !r.finished:
		return errors.New("the preview is cut short: it ends before Pulumi's summary, so steps may be missing")
	}
	listed := map[apitype.OpType]int{}
	for _, step := range r.steps {
		listed[meanings[step.Op].op]++
		if step.Op == apitype.OpRefresh { // the summary of a refresh counts what it found gone as deleted
			listed[apitype.OpDelete]++
		}
	}
	for _, op := range []apitype.OpType{apitype.OpDelete, apitype.OpReplace} {
		if listed[op] < r.summary[op] {
			return fmt.Errorf("the preview is incomplete: its summary counts %d to %s, and its steps list %d", r.summary[op], op, listed[op])
		}
	}
	return nil
}
