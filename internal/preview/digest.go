package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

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

func (r *run) addChangeSummary(summary *map[apitype.OpType]int) error {
	r.finished, r.summary = true, *summary
	return nil
}

func (r *run) addDuration(*skipped) error {
	r.finished = true
	return nil
}

// note adds a line of the detailed diff, which some providers give in place of the two lists.
func (s *digestStep) note(path string, kind apitype.DiffKind) {
	s.Diffs = append(s.Diffs, path)
	if strings.HasSuffix(string(kind), "-replace") {
		s.ReplaceReasons = append(s.ReplaceReasons, path)
	}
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

func deletesFirst(step *Step) bool {
	return step.Op == apitype.OpReplace && step.Old != nil && step.Old.deletedFirst
}

// countsAsSame reports whether the summary would count the step among the unchanged.
func (s *Step) countsAsSame() bool {
	return s.Op == apitype.OpSame && !isDefaultProvider(s.URN) && (s.Old == nil || !s.Old.External)
}

// markHiddenDeletes finds the deletes that a digest neither lists nor counts: those of resources
// which the program dropped, and which depend on one that is deleted before it is replaced. They
// show as a surplus of resources presumed unchanged, over those that the summary counts.
func markHiddenDeletes(steps []*Step, surplus int) error {
	condemned := map[resource.URN]bool{}
	for _, step := range steps {
		if deletesFirst(step) {
			condemned[step.Old.URN] = true
		}
	}
	var suspects []*Step
	for _, step := range steps { // the state's order puts dependencies first
		if step.presumed && step.Old != nil && step.countsAsSame() &&
			slices.ContainsFunc(step.Old.dependencies, func(urn resource.URN) bool { return condemned[urn] }) {
			suspects, condemned[step.URN] = append(suspects, step), true
		}
	}
	switch {
	case surplus <= 0 || len(suspects) == 0:
		return nil
	case surplus != len(suspects):
		return fmt.Errorf("the preview does not account for every resource of the stack, and may hide the delete of %s: "+
			"run it with --show-replacement-steps", suspects[0].URN)
	}
	for _, step := range suspects {
		step.Op, step.New = apitype.OpDelete, nil
	}
	return nil
}
