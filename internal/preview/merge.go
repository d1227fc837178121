package preview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// meaning says what one of the engine's operations makes of a Step. Of a resource's
// operations the weightiest decides, and gives the old state: that of a step after an import
// describes what was imported, not what is lost.
type meaning struct {
	op     apitype.OpType
	weight int
}

var meanings = map[apitype.OpType]meaning{
	apitype.OpRefresh:              {apitype.OpSame, 1},
	"diff":                         {apitype.OpSame, 1},
	"extend-parameterize":          {apitype.OpSame, 1},
	apitype.OpSame:                 {apitype.OpSame, 2},
	apitype.OpRemovePendingReplace: {apitype.OpReadDiscard, 1},
	apitype.OpDiscardReplaced:      {apitype.OpReadDiscard, 1},
	apitype.OpReadDiscard:          {apitype.OpReadDiscard, 3},
	apitype.OpRead:                 {apitype.OpRead, 4},
	apitype.OpUpdate:               {apitype.OpUpdate, 5},
	apitype.OpImport:               {apitype.OpImport, 6},
	apitype.OpCreate:               {apitype.OpCreate, 7},
	apitype.OpDelete:               {apitype.OpDelete, 8},
	apitype.OpDeleteReplaced:       {apitype.OpDelete, 8},
	apitype.OpImportReplacement:    {apitype.OpReplace, 9},
	apitype.OpReadReplacement:      {apitype.OpReplace, 9},
	apitype.OpCreateReplacement:    {apitype.OpReplace, 9},
	apitype.OpReplace:              {apitype.OpReplace, 10},
}

func checkStep(op apitype.OpType, urn resource.URN) error {
	if err := checkURN(urn); err != nil {
		return err
	}
	if _, known := meanings[op]; !known {
		return fmt.Errorf("%s has the operation %.40q, which this version of Pulwark does not know", urn, op)
	}
	return nil
}

// merge turns the engine's steps, several to a resource, into one Step each.
func merge(engine []*Step) []*Step {
	var (
		steps   []*Step
		deletes []*Step
		byURN   = make(map[resource.URN]*Step, len(engine))
	)
	for _, next := range engine {
		if next.Op == apitype.OpDeleteReplaced {
			deletes = append(deletes, next)
			continue
		}
		// A digest shows an import-replacement only as a replace, without reasons, by what has an import id.
		next.Imports = next.Op == apitype.OpImportReplacement ||
			next.Op == apitype.OpReplace && next.New != nil && next.New.imported && len(next.ReplaceReasons) == 0
		if step := byURN[next.URN]; step != nil {
			step.absorb(next)
		} else {
			byURN[next.URN] = next
			steps = append(steps, next)
		}
	}

	type identity struct {
		urn resource.URN
		id  string
	}
	replaced := map[identity]bool{}
	for _, step := range steps {
		step.Op, step.presumed = meanings[step.Op].op, step.Op == apitype.OpRefresh
		switch {
		case step.Op == apitype.OpCreate:
			step.Old = nil // a refresh found it gone
		case step.Op == apitype.OpDelete, step.Op == apitype.OpReadDiscard:
			step.New = nil
		case step.Op == apitype.OpSame && step.New == nil:
			step.New = step.Old
		case step.Op == apitype.OpReplace && step.Old != nil:
			replaced[identity{step.Old.URN, step.Old.ID}] = true
		}
	}

	// A delete-replaced that belongs to no replace is a delete in its own right: of a leftover,
	// or of a dependent that makes way for a replacement and is not made again.
	for _, next := range deletes {
		step := byURN[next.URN]
		if next.Old != nil && replaced[identity{next.Old.URN, next.Old.ID}] || next.Old == nil && step != nil && step.Op == apitype.OpReplace {
			continue
		}
		next.Op, next.New = apitype.OpDelete, nil
		switch {
		case next.Old != nil && next.Old.condemned, step != nil && step.Op != apitype.OpReadDiscard:
			next.Leftover = true
			steps = append(steps, next)
		case step != nil:
			*step = *next
		default:
			byURN[next.URN] = next
			steps = append(steps, next)
		}
	}
	return steps
}

func (s *Step) absorb(next *Step) {
	if meanings[next.Op].weight > meanings[s.Op].weight {
		s.Op, s.Old = next.Op, cmp.Or(next.Old, s.Old)
	}
	s.Old, s.New = cmp.Or(s.Old, next.Old), cmp.Or(next.New, s.New)
	s.Imports = s.Imports || next.Imports
	if next.Op != apitype.OpRefresh {
		s.ReplaceReasons, s.Diffs = union(s.ReplaceReasons, next.ReplaceReasons), union(s.Diffs, next.Diffs)
	}
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// sorted gives a preview the same order whatever file it came from, and however the engine's
// workers were scheduled.
func sorted(steps []*Step) []*Step {
	slices.SortStableFunc(steps, func(a, b *Step) int { return cmp.Compare(a.URN, b.URN) })
	return steps
}
