package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulwark/pulwark/internal/document"
)

// plan is a saved plan. It holds each resource's operations and how its inputs change, and
// nothing of what the resource was.
type plan []*resourcePlan

type resourcePlan struct {
	apitype.ResourcePlanV1
	Goal *struct {
		apitype.GoalV1
		InputDiff struct {
			Adds    document.Object `json:"adds"`
			Updates document.Object `json:"updates"`
			Deletes []string        `json:"deletes"`
		} `json:"inputDiff"`
		OutputDiff           skipped `json:"outputDiff"`
		PropertyDependencies skipped `json:"propertyDependencies"`
	} `json:"goal"`
	Outputs skipped `json:"state"`

	urn resource.URN
	old *Resource
}

func (f *file) readPlans() error {
	return members(f.tokens, func(urn string) error {
		return f.one(func(p *resourcePlan) error {
			p.urn = resource.URN(urn)
			for _, op := range p.Steps {
				if err := checkStep(op, p.urn); err != nil {
					return err
				}
			}
			f.plan = append(f.plan, p)
			return checkURN(p.urn)
		})
	})
}

func (p plan) preview(state *State) (*Preview, error) {
	if state == nil {
		if i := slices.IndexFunc(p, (*resourcePlan).removes); i >= 0 {
			return nil, fmt.Errorf("the plan deletes or replaces %s, and a plan does not say what was protected: "+
				"run `pulumi stack export --file state.json` and add --state state.json", p[i].urn)
		}
		state = &State{}
	}
	p.findOld(state)

	leftovers := map[resource.URN][]*Resource{}
	for _, r := range state.leftovers {
		leftovers[r.URN] = append(leftovers[r.URN], r)
	}
	var engine []*Step
	for _, planned := range p {
		after, diffs := planned.goal()
		if planned.importsReplacement() && len(leftovers[planned.urn]) == 0 {
			planned.Steps = append(planned.Steps, apitype.OpImportReplacement)
		}
		for _, op := range planned.Steps {
			step := &Step{Op: op, URN: planned.urn, Old: planned.old, New: after, Diffs: diffs}
			if waiting := leftovers[planned.urn]; op == apitype.OpDeleteReplaced && len(waiting) > 0 {
				step.Old, leftovers[planned.urn] = waiting[0], waiting[1:]
			}
			engine = append(engine, step)
		}
	}
	steps := merge(engine)
	if err := state.belongsTo(steps); err != nil {
		return nil, err
	}
	return &Preview{Format: Plan, Steps: sorted(append(steps, state.unmentioned(steps)...))}, nil
}

func (p *resourcePlan) removes() bool {
	return slices.ContainsFunc(p.Steps, func(op apitype.OpType) bool {
		return meanings[op].op == apitype.OpDelete || meanings[op].op == apitype.OpReplace
	})
}

// importsReplacement tells an import-replacement, of which a plan records only the delete.
func (p *resourcePlan) importsReplacement() bool {
	return p.Goal != nil && p.Goal.ID != "" &&
		slices.Contains(p.Steps, apitype.OpDeleteReplaced) && !slices.Contains(p.Steps, apitype.OpReplace)
}

// findOld joins each resource with its state. One that an alias renames is in the state under a
// URN for which the plan has no goal. The aliases that a child inherits are not recorded: its name
// may follow its parent's, and the last resort is the only such resource of its type.
func (p plan) findOld(state *State) {
	taken := map[resource.URN]bool{}
	for _, planned := range p {
		planned.old = state.byURN[planned.urn]
		taken[planned.urn] = planned.Goal != nil || slices.Contains(planned.Steps, apitype.OpDelete)
	}
	type key struct{ token, name string }
	free := map[key][]*Resource{}
	for _, r := range state.Resources {
		if !taken[r.URN] {
			for _, k := range []key{{string(r.URN.Type()), r.URN.Name()}, {token: string(r.URN.Type())}} {
				free[k] = append(free[k], r)
			}
		}
	}
	formerName := map[resource.URN]string{}
	depth := func(planned *resourcePlan) int { return strings.Count(string(planned.urn.QualifiedType()), "$") }
	for _, planned := range slices.SortedStableFunc(slices.Values(p), func(a, b *resourcePlan) int { return depth(a) - depth(b) }) {
		if planned.old != nil || planned.Goal == nil || slices.Contains(planned.Steps, apitype.OpCreate) || slices.Contains(planned.Steps, apitype.OpImport) {
			continue
		}
		token, name := string(planned.urn.Type()), planned.urn.Name()
		urns, keys := slices.Clone(planned.Goal.AliasURNs), []key(nil)
		for _, alias := range planned.Goal.Aliases {
			urns, keys = append(urns, alias.URN), append(keys, key{cmp.Or(alias.Type, token), cmp.Or(alias.Name, name)})
		}
		if former, renamed := formerName[planned.Goal.Parent]; renamed {
			keys = append(keys, key{token, former + strings.TrimPrefix(name, planned.Goal.Parent.Name())})
		}
		for _, urn := range urns {
			planned.old = cmp.Or(planned.old, state.byURN[urn])
		}
		for _, k := range append(keys, key{token, name}, key{token: token}) {
			if planned.old == nil && len(free[k]) == 1 {
				planned.old = free[k][0]
			}
		}
		if planned.old != nil {
			formerName[planned.urn] = planned.old.URN.Name()
		}
	}
}

// goal returns the resource as the plan leaves it, and the inputs that change. Without the old
// inputs, only those of a new resource are known.
func (p *resourcePlan) goal() (*Resource, []string) {
	if p.Goal == nil {
		return nil, nil
	}
	r := &Resource{URN: p.urn, Parent: p.Goal.Parent, Provider: p.Goal.Provider, Custom: p.Goal.Custom, Protect: p.Goal.Protect}
	var before document.Object
	if p.old != nil {
		before = p.old.Inputs
	} else if !slices.Contains(p.Steps, apitype.OpCreate) {
		return r, nil
	}

	diff := p.Goal.InputDiff
	changes := map[string]*ast.Term{}
	for _, key := range diff.Deletes {
		changes[key] = nil
	}
	for _, changed := range []document.Object{diff.Adds, diff.Updates} {
		changed.Each(func(key string, value *ast.Term) { changes[key] = value })
	}
	if len(changes) == 0 {
		r.Inputs = before
		return r, nil
	}

	var (
		diffs  []string
		inputs [][2]*ast.Term
	)
	before.Each(func(key string, value *ast.Term) {
		if _, changed := changes[key]; !changed {
			inputs = append(inputs, ast.Item(ast.InternedTerm(key), value))
		}
	})
	for key, value := range changes {
		if value != nil {
			inputs = append(inputs, ast.Item(ast.InternedTerm(key), value))
		}
		// A forced replace lists every input as added. Two masked values may still differ.
		if p.old != nil && (!value.Equal(before.Get(key)) || document.Text(value) == Secret || diff.Updates.Get(key) != nil) {
			diffs = append(diffs, key)
		}
	}
	r.setInputs(document.AsObject(ast.ObjectTerm(inputs...)))
	return r, union(diffs, nil)
}
