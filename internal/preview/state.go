package preview

import (
	"errors"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// State is what a stack held after its last update or refresh.
type State struct {
	// Resources are the current ones, in the file's order.
	Resources []*Resource

	byURN     map[resource.URN]*Resource
	leftovers []*Resource // replaced by an update that then failed to delete them
}

// ReadState reads the output of `pulumi stack export`, or a backend's checkpoint file.
func ReadState(source io.Reader) (*State, error) {
	f, err := readFile(source)
	switch {
	case err != nil:
		return nil, err
	case f.state == nil:
		return nil, errors.New("this is not a stack's state: use the output of `pulumi stack export`")
	case f.version < apitype.DeploymentSchemaVersionCurrent || f.version > apitype.DeploymentSchemaVersionLatest:
		return nil, fmt.Errorf("the state has version %d, and Pulwark reads versions %d to %d",
			f.version, apitype.DeploymentSchemaVersionCurrent, apitype.DeploymentSchemaVersionLatest)
	}
	return f.state, nil
}

// stateMember reads a member of a deployment, or of the checkpoint around one.
func (f *file) stateMember(name string) error {
	f.piece.Renew()
	switch {
	case name == "latest" && f.tokens.StackDepth() == 2:
		return members(f.tokens, f.stateMember)
	case name == "resources":
		return f.each(f.state.add)
	}
	return f.tokens.SkipValue()
}

func (s *State) add(stored *storedResource) error {
	r, err := stored.resource("")
	switch {
	case err != nil:
		return err
	case r.condemned:
		s.leftovers = append(s.leftovers, r)
		return nil
	case s.byURN[r.URN] != nil:
		return fmt.Errorf("the state lists %s twice", r.URN)
	case s.byURN == nil:
		s.byURN = map[resource.URN]*Resource{}
	}
	s.byURN[r.URN] = r
	s.Resources = append(s.Resources, r)
	return nil
}

// belongsTo refuses another stack's state, which would hide what this one protects.
func (s *State) belongsTo(steps []*Step) error {
	if len(s.Resources) == 0 || len(steps) == 0 {
		return nil
	}
	stack := Stack(s.Resources[0].URN)
	for _, step := range steps {
		if Stack(step.URN) == stack || step.Old != nil && Stack(step.Old.URN) == stack {
			return nil
		}
	}
	return fmt.Errorf("the state is that of %s, but the preview is of %s", stack, Stack(steps[0].URN))
}

// unmentioned returns a same step for each resource that no step speaks of.
func (s *State) unmentioned(steps []*Step) []*Step {
	mentioned := make(map[resource.URN]bool, len(steps))
	for _, step := range steps {
		if step.Leftover {
			continue
		}
		mentioned[step.URN] = true
		if step.Old != nil {
			mentioned[step.Old.URN] = true
		}
	}
	var sames []*Step
	for _, r := range s.Resources {
		if !mentioned[r.URN] {
			sames = append(sames, &Step{Op: apitype.OpSame, URN: r.URN, Old: r, New: r, presumed: true})
		}
	}
	return sames
}
