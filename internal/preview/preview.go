// Package preview reads Pulumi's files. A digest, an event stream and a saved plan all become
// one Preview; an export and a checkpoint become a State. Secrets are masked as they are read.
package preview

import (
	"errors"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Format names the kind of file that a Preview came from.
type Format string

// The files that describe an update.
const (
	Digest Format = "digest" // pulumi preview --json
	Events Format = "events" // an event log, or a streamed preview
	Plan   Format = "plan"   // pulumi preview --save-plan
)

// Preview is what an update would do.
type Preview struct {
	Format Format
	// Steps are in the order of their URNs. A URN has one, but for leftovers.
	Steps []*Step
	// Unlisted counts the unchanged resources that a digest hides and no State names.
	Unlisted int
	// MayHideDeletes is set for a digest, read without a State, that deletes a resource before it
	// replaces it: Pulumi then leaves out the delete of any dependent that the program dropped.
	MayHideDeletes bool
}

// Step is all that an update would do to one resource.
type Step struct {
	// Op is same, create, update, replace, delete, import, read or discard.
	Op  apitype.OpType
	URN resource.URN
	// Old is nil for a new resource, and in a plan read without a State. New is nil for one that goes.
	Old, New *Resource
	// ReplaceReasons are the properties that force a replace. A plan does not record them.
	ReplaceReasons []string
	// Diffs are the properties that change.
	Diffs []string
	// Imports says that the replacement exists already and is adopted.
	Imports bool
	// Leftover marks the delete of a copy that an earlier update replaced and failed to delete.
	Leftover bool

	presumed bool // to be a same: only the state or a refresh shows the resource
}

// Destroys reports whether the step ends the life of the old resource.
func (s *Step) Destroys() bool {
	return s.removes() && !s.Old.RetainOnDelete && !s.Old.External
}

func (s *Step) removes() bool { return s.Op == apitype.OpDelete || s.Op == apitype.OpReplace }

// Read reads a digest, an event stream or a saved plan. The state may be nil; it adds what
// the file leaves out. Whatever may hide a step, such as a failed preview, is an error.
func Read(source io.Reader, state *State) (*Preview, error) {
	f, err := readFile(source)
	if err != nil {
		return nil, err
	}
	var preview *Preview
	switch {
	case f.state != nil:
		return nil, errors.New("this is a stack's state, not a preview: pass it with --state, beside the output of `pulumi preview --json`")
	case f.format == Plan:
		preview, err = f.plan.preview(state)
	case f.format != "":
		preview, err = f.run.preview(f.format, state)
	default:
		return nil, errors.New("this is not a Pulumi preview: use the output of `pulumi preview --json`")
	}
	if err != nil {
		return nil, err
	}
	for _, step := range preview.Steps {
		if step.removes() && step.Old == nil && state != nil {
			return nil, fmt.Errorf("the preview would %s %s, which is not in the state: export it again, or check `pulumi preview --json`", step.Op, step.URN)
		} else if step.removes() && step.Old == nil {
			return nil, fmt.Errorf("the preview would %s %s but does not say what that resource is: pass the stack's current state with --state", step.Op, step.URN)
		}
	}
	return preview, nil
}
