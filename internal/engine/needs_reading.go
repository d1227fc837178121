package engine

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

// reading follows compiled Rego, where each reference stands in an expression of its own.
type reading struct {
	*program

	bound map[ast.Var]*ast.Term // what each variable was made equal to
	steps *int                  // left before it gives up, which is always safe
}

// needOf returns what the input must have for the set at path to have a member.
func (p *program) needOf(path ast.Ref) *need {
	return p.newReading().value(ast.NewTerm(path), ast.Ref{result}, nil)
}

func (p *program) newReading() reading { return reading{program: p, steps: new(5000)} }

// body reads up to the first call that might fail, so that skipping a rule hides no error of its own.
func (r reading) body(body ast.Body) (reading, *need) {
	outer := r.bound
	r.bound = map[ast.Var]*ast.Term{}
	maps.Copy(r.bound, outer)
	var needs []*need
	for _, expr := range body {
		if expr.Negated || len(expr.With) > 0 {
			break
		}
		if term, ok := expr.Terms.(*ast.Term); ok {
			needs = append(needs, r.value(term, nil, nil))
			continue
		}
		if !expr.IsEquality() {
			if !expr.IsCall() || !slices.Contains(harmlessCalls, expr.Operator().String()) {
				break
			}
			if operands := expr.Operands(); expr.Operator().Equal(ast.ArrayConcat.Ref()) && len(operands) == 3 {
				r.bind(operands[2], ast.CallTerm(expr.OperatorTerm(), operands[0], operands[1]))
			}
			continue
		}
		for _, sides := range [][2]*ast.Term{{expr.Operand(0), expr.Operand(1)}, {expr.Operand(1), expr.Operand(0)}} {
			if _, ok := sides[0].Value.(ast.Ref); ok {
				needs = append(needs, r.value(sides[0], nil, constant(sides[1])))
			}
			r.bind(sides[1], sides[0])
		}
	}
	return r, allOf(needs)
}

var harmlessCalls = []string{"neq", "internal.member_2", "is_string", "is_object", "array.concat"}

func (r reading) bind(variable, term *ast.Term) {
	name, ok := variable.Value.(ast.Var)
	if other, alias := term.Value.(ast.Var); ok && r.bound[name] == nil && (!alias || r.bound[other] != nil) {
		r.bound[name] = term
	}
}

// choices turns the variable of `some key in ["a", "b"]` into that list.
func (r reading) choices(step *ast.Term) *ast.Term {
	name, _ := step.Value.(ast.Var)
	if r.bound[name] != nil {
		if ref, ok := r.bound[name].Value.(ast.Ref); ok && len(ref) == 2 {
			list, _ := ref[0].Value.(ast.Var)
			if keys := r.bound[list]; keys != nil && keys.IsGround() && ast.ValueName(keys.Value) == "array" {
				return keys
			}
		}
	}
	return step
}

func constant(term *ast.Term) *ast.Term {
	switch term.Value.(type) {
	case ast.String, ast.Boolean:
		return term
	}
	return nil
}

// value returns the need for a path under term to lead to a value, or to the wanted one.
func (r reading) value(term *ast.Term, path ast.Ref, wanted *ast.Term) *need {
	if *r.steps--; *r.steps < 0 {
		return nil
	}
	switch value := term.Value.(type) {
	case ast.Ref:
		path = slices.Concat(value[1:], path)
		for i, step := range value[1:] {
			path[i] = r.choices(step)
		}
		if value[0].Equal(ast.InputRootDocument) {
			return leadsTo(path, wanted)
		} else if value[0].Equal(ast.DefaultRootDocument) {
			return r.helper(slices.Concat(value[:1], path), wanted)
		}
		return r.value(value[0], path, wanted)
	case ast.Var:
		if r.bound[value] != nil {
			return r.value(r.bound[value], path, wanted)
		}
	case ast.Object:
		if len(path) > 0 && value.Get(path[0]) != nil && constant(path[0]) != nil {
			return r.value(value.Get(path[0]), path[1:], wanted)
		}
	case *ast.Array:
		if len(path) > 0 {
			return r.anyValue(document.Elements(term), path[1:], wanted)
		}
	case ast.Call: // array.concat
		if len(path) > 0 {
			return r.anyValue(value[1:], path, wanted)
		}
	case *ast.ArrayComprehension:
		if len(path) > 0 {
			inside, body := r.body(value.Body)
			return allOf([]*need{body, inside.value(value.Term, path[1:], wanted)})
		}
	}
	return nil
}

func (r reading) anyValue(terms []*ast.Term, path ast.Ref, wanted *ast.Term) *need {
	needs := make([]*need, len(terms))
	for i, term := range terms {
		needs[i] = r.value(term, path, wanted)
	}
	return anyOf(needs)
}

// helper returns the need for a reference into data. Many rules share a helper, so it is read once.
func (r reading) helper(ref ast.Ref, wanted *ast.Term) *need {
	key := leadsTo(ref, wanted).hash
	if known, ok := r.helperNeeds.Load(key); ok {
		return known.(*need)
	}
	found := r.anyDefinition(ref, wanted)
	if *r.steps >= 0 {
		r.helperNeeds.Store(key, found)
	}
	return found
}

func (r reading) anyDefinition(ref ast.Ref, wanted *ast.Term) *need {
	var needs []*need
	for _, rule := range r.compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true}) {
		at := rule.Ref()
		if !at.IsGround() || !ref.HasPrefix(at) || rule.Default {
			return nil
		}
		for ; rule != nil; rule = rule.Else {
			inside, body := reading{program: r.program, steps: r.steps}.body(rule.Body)
			switch path := ref[len(at):]; {
			case rule.Head.RuleKind() == ast.SingleValue:
				needs = append(needs, allOf([]*need{body, inside.value(rule.Head.Value, path, wanted)}))
			case len(path) > 0:
				needs = append(needs, allOf([]*need{body, inside.value(rule.Head.Key, path[1:], wanted)}))
			default:
				return nil // a set is there even when it is empty
			}
		}
	}
	if len(needs) == 0 {
		return nil // plain data
	}
	return anyOf(needs)
}
