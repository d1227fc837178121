package preview

import (
	"errors"
	"fmt"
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

// digestStep is the engine's display.PreviewStep, which the sdk does not export.
type digestStep struct {
	Op             apitype.OpType  `json:"op"`
	URN            resource.URN    `json:"urn"`
	Old            *storedResource `json:"oldState"`
	New            *storedResource `json:"newState"`
	Diffs          []string        `json:"diffReasons"`
	ReplaceReasons []string        `json:"replaceReasons"`
	DetailedDiff   map[string]struct {
		Kind apitype.DiffKind `json:"kind"`
	} `json:"detailedDiff"`
}

func (r *run) addDigestStep(s *digestStep) error {
	for path, diff := range s.DetailedDiff {
		s.note(path, diff.Kind)
	}
	return r.add(s)
}

// note adds a line of the detailed diff, which some providers give in place of the two lists.
func (s *digestStep) note(path string, kind apitype.DiffKind) {
	s.Diffs = append(s.Diffs, path)
	if strings.HasSuffix(string(kind), "-replace") {
		s.ReplaceReasons = append(s.ReplaceReasons, path)
	}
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

func (r *run) addDiagnostic(d *apitype.DiagnosticEvent) error {
	if d.Severity == "error" && r.cause == "" {
		line, _, _ := strings.Cut(strings.TrimSpace(colors.Never.Colorize(d.Message)), "\n")
		r.failed, r.cause = true, strings.TrimPrefix(line, "error: ")
	}
	return nil
}

func (r *run) addSummary(s *apitype.SummaryEvent) error {
	r.finished, r.summary = true, s.ResourceChanges
	r.failed = r.failed || s.Result != "" && s.Result != apitype.OperationResultSucceeded
	return nil
}

func (r *run) preview(format Format, state *State) (*Preview, error) {
	if err := r.checkComplete(); err != nil {
		return nil, err
	}
	r.undoRefreshResults()
	steps := merge(r.steps)
	unlisted := r.summary[apitype.OpSame]
	for _, step := range steps {
		if step.Op == apitype.OpSame && !isDefaultProvider(step.URN) {
			unlisted--
		}
	}
	if state == nil || len(state.Resources) == 0 {
		return &Preview{Format: format, Steps: sorted(steps), Unlisted: max(unlisted, 0)}, nil
	}

	if err := state.belongsTo(steps); err != nil {
		return nil, err
	}
	for _, step := range steps {
		if step.Old == nil && step.removes() {
			step.Old = state.byURN[step.URN]
		}
	}
	sames := state.unmentioned(steps)
	if format == Digest {
		if err := checkNoneHidden(steps, sames, unlisted); err != nil {
			return nil, err
		}
		steps = append(steps, hiddenLeftovers(steps, state)...)
	}
	return &Preview{Format: format, Steps: sorted(append(steps, sames...))}, nil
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

// undoRefreshResults is for the digest of `pulumi refresh`, which shows a resource that is gone
// already as a delete. A real delete in a run that refreshes has a refresh step beside it.
func (r *run) undoRefreshResults() {
	refreshed := map[resource.URN]bool{}
	rootRefreshed := false
	for _, step := range r.steps {
		root := step.URN.QualifiedType() == resource.RootStackType
		if step.Op == apitype.OpRefresh {
			refreshed[step.URN], rootRefreshed = true, rootRefreshed || root
		} else if root || refreshed[step.URN] {
			return
		}
	}
	for _, step := range r.steps {
		if rootRefreshed && step.Op == apitype.OpDelete {
			step.Op = apitype.OpReadDiscard
		}
	}
}

// checkNoneHidden looks for a delete that a digest neither lists nor counts: that of a resource
// which the program dropped, and which depends on one that is deleted before it is replaced.
// It shows as a state with more unchanged resources than the summary has.
func checkNoneHidden(steps, sames []*Step, unlisted int) error {
	deletedFirst := map[resource.URN]bool{}
	for _, step := range steps {
		if step.Op == apitype.OpReplace && step.Old != nil && step.Old.deletedFirst {
			deletedFirst[step.Old.URN] = true
		}
	}
	var suspect *Step
	for _, step := range sames {
		if isDefaultProvider(step.URN) || step.Old.External {
			continue
		}
		unlisted--
		if slices.ContainsFunc(step.Old.dependencies, func(urn resource.URN) bool { return deletedFirst[urn] }) {
			suspect = step
		}
	}
	if unlisted < 0 && suspect != nil {
		return fmt.Errorf("the preview does not account for every resource in the state, and may hide the delete of %s: run it with --show-replacement-steps", suspect.URN)
	}
	return nil
}

// hiddenLeftovers returns the deletes of the state's leftovers, which a digest lists only
// with --show-replacement-steps.
func hiddenLeftovers(steps []*Step, state *State) []*Step {
	if slices.ContainsFunc(steps, func(step *Step) bool { return step.Leftover }) {
		return nil
	}
	var deletes []*Step
	for _, r := range state.leftovers {
		deletes = append(deletes, &Step{Op: apitype.OpDelete, URN: r.URN, Old: r, Leftover: true})
	}
	return deletes
}
