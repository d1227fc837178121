package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

// tolerate lowers to warnings the denials that an earlier state already had, so that an object
// stored before a rule came can run, be repaired and be finalized, but cannot get worse.
//
// Earlier states are judged as creates. A finding about a change needs an old object, so none of
// them has it, and it is never tolerated.
func (s *scope) tolerate(step step, findings []Finding) {
	request := s.request
	if request.Operation != Create && request.Operation != Update || s.byRun {
		return
	}
	unsure := findings[0].Failed || step.constraint != nil
	if request.finalizing() {
		for i, finding := range findings {
			// The spec is as it was, but for a false that the operator dropped and a rule may demand.
			if unsure || len(finding.Field) > 0 && finding.Field[0] == ast.Value(ast.String("spec")) {
				findings[i].lower()
			}
		}
	}
	if unsure {
		return
	}
	for prior := range s.priors {
		if !slices.ContainsFunc(findings, func(finding Finding) bool { return finding.Action == Deny }) {
			return
		}
		before := map[sameness][]Finding{}
		for _, old := range prior.findings(step) {
			before[old.sameness()] = append(before[old.sameness()], old)
		}
		if prior.request.Object == request.Old && !step.BuiltIn() {
			// `not old.x == new.x` holds on a create too, but not on an update that changes nothing.
			standing := map[sameness]bool{}
			for _, old := range s.unchanged().findings(step) {
				standing[old.sameness()] = true
			}
			maps.DeleteFunc(before, func(key sameness, _ []Finding) bool { return !standing[key] })
		}
		for i, finding := range findings {
			// Each old finding excuses one new one: a second copy of a fault is worse.
			olds := before[finding.sameness()]
			if at := slices.IndexFunc(olds, func(old Finding) bool {
				return sameValue(old.Field, prior.request.Object, finding.Field, request.Object)
			}); at >= 0 {
				before[finding.sameness()] = slices.Delete(olds, at, at+1)
				findings[i].lower()
			}
		}
	}
}

// priors yields the old object, then what the object's owner Stack would have the operator write.
func (s *scope) priors(yield func(*scope) bool) {
	if s.request.Old.Exists() && !yield(s.prior(s.request.Old)) {
		return
	}
	// What a rule says of every update must not hold up a finalizer.
	if s.request.finalizing() && !yield(s.unchanged()) {
		return
	}
	supplied, _ := s.ask(s.engine.library.supplied) // with no answer, nothing is tolerated
	for _, object := range document.Elements(supplied) {
		if !yield(s.prior(document.AsObject(object))) {
			return
		}
	}
}

func (s *scope) prior(object document.Object) *scope {
	if s.earlier[object] == nil {
		if s.earlier == nil {
			s.earlier = map[document.Object]*scope{}
		}
		s.earlier[object] = s.newScope(s.plan, s.request.asCreate(object))
	}
	return s.earlier[object]
}

// unchanged is the update that would leave the old object as it is.
func (s *scope) unchanged() *scope { return s.newScope(s.plan, s.request.WithObject(s.request.Old)) }

// sameness leaves out a field's indexes: an element that moves in its list is still the same.
type sameness struct {
	action         Action
	field, message string
}

func (f Finding) sameness() sameness { return sameness{f.Action, f.Field.Keys().String(), f.Message} }

func sameValue(oldField document.Path, old document.Object, field document.Path, object document.Object) bool {
	if len(field) == 0 {
		return document.SameButForZeros(bodyOf(old), bodyOf(object))
	}
	return document.SameButForZeros(oldField.In(old.Term()), field.In(object.Term()))
}

func bodyOf(object document.Object) *ast.Term {
	return object.With(nil, "metadata").With(nil, "status").With(nil, "apiVersion").Term()
}

// finalizing reports whether a request changes nothing but finalizers. Not even a rule that
// fails may stop that.
func (r Request) finalizing() bool {
	sameBody := (*ast.Term).Equal
	if strings.HasSuffix(r.Kind.Group, "pulumi.com") {
		sameBody = asTheOperatorRewrites
	}
	if r.Operation != Update || !sameBody(bodyOf(r.Old), bodyOf(r.Object)) {
		return false
	}
	same := func(key string) bool {
		return document.SameButForZeros(r.Old.Get("metadata", key), r.Object.Get("metadata", key))
	}
	// An empty label counts, so these are compared exactly.
	exact := func(key string) bool {
		return r.Old.Object("metadata", key).Term().Equal(r.Object.Object("metadata", key).Term())
	}
	return !same("finalizers") && same("ownerReferences") && exact("labels") && exact("annotations")
}

// asTheOperatorRewrites lets zeros go, and empty fields come. A new false or 0, such as runAsUser: 0, is a change.
func asTheOperatorRewrites(old, next *ast.Term) bool {
	same := document.SameButForZeros(old, next)
	if same {
		document.Rewrite(next, func(path document.Path, value *ast.Term) *ast.Term {
			switch value.Value.(type) {
			case ast.Boolean, ast.Number:
				same = same && value.Equal(path.In(old))
			}
			return value
		})
	}
	return same
}

func (f *Finding) lower() {
	if f.Action == Deny {
		f.Action, f.Tolerated = Warn, true
	}
}
