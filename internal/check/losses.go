package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/preview"
)

// The summary stays short.
const (
	lossLines = 8
	lossNames = 3
)

// loss is the resources of one kind that meet one fate.
type loss struct {
	kind, fate string
	names      []string
	flagged    bool // a finding is about one of them
}

// losses sums up what an update would destroy, first what the findings are about. An update that
// no rule minds, such as one that rotates a Secret, has no summary.
func losses(update *preview.Preview, verdict engine.Verdict) []string {
	flagged := map[string]bool{}
	for _, finding := range slices.Concat(verdict.Findings, verdict.Excepted) {
		flagged[finding.Subject.URN] = true
	}
	if len(flagged) == 0 {
		return nil
	}
	var all []*loss
	byKind := map[[2]string]*loss{}
	for _, step := range update.Steps {
		token := string(step.URN.Type())
		if !step.Destroys() || !step.Old.Custom || strings.HasPrefix(token, "pulumi:providers:") {
			continue
		}
		kind, name, fate := token, step.URN.Name(), "deleted"
		if object := step.Old.Object; object != nil {
			kind, name = object.Kind, step.Old.ID
		}
		if step.Op == apitype.OpReplace {
			fate = "replaced"
		}
		same := byKind[[2]string{kind, fate}]
		if same == nil {
			same = &loss{kind: kind, fate: fate}
			all, byKind[[2]string{kind, fate}] = append(all, same), same
		}
		same.names, same.flagged = append(same.names, name), same.flagged || flagged[string(step.URN)]
	}

	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(all, func(a, b *loss) int { return cmp.Compare(rank[a.flagged], rank[b.flagged]) })
	var lines []string
	rest := 0
	for i, same := range all {
		if i < lossLines {
			lines = append(lines, same.String())
		} else {
			rest += len(same.names)
		}
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return lines
}

func (l *loss) String() string {
	names := strings.Join(l.names[:min(len(l.names), lossNames)], ", ")
	if len(l.names) > lossNames {
		names += fmt.Sprintf(" and %d more", len(l.names)-lossNames)
	}
	return fmt.Sprintf("%s %s (%s)", l.kind, names, l.fate)
}
