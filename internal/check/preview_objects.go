package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/preview"
)

// declared is a Kubernetes object that a step leaves in the cluster.
type declared struct {
	urn         string
	object, old document.Object
	written     bool // created or changed
}

func declaredBy(update *preview.Preview) []declared {
	var objects []declared
	for _, step := range update.Steps {
		if object, old := step.Objects(); object.Exists() {
			written := step.Op == apitype.OpCreate || step.Op == apitype.OpReplace || step.Op == apitype.OpUpdate || len(step.Diffs) > 0
			objects = append(objects, declared{string(step.URN), object, old, written})
		}
	}
	return objects
}

// writes fills the facts with the objects, and returns those that are written.
func (c *checker) writes(objects []declared) []declared {
	var writes []declared
	for _, d := range objects {
		if name := d.object.Get("metadata", "name"); name != nil && !preview.IsOpaque(name) {
			c.addWritten(d.object)
		}
		if d.written {
			writes = append(writes, d)
		}
	}
	return writes
}

func (c *checker) judgeWrites(ctx context.Context, writes []declared) (engine.Verdict, error) {
	verdicts := make([]engine.Verdict, len(writes))
	if err := c.each(len(writes), func(i int) (err error) {
		if verdicts[i], err = c.judgeWrite(ctx, writes[i]); err != nil {
			return fmt.Errorf("%s: %w", writes[i].urn, err)
		}
		return nil
	}); err != nil {
		return engine.Verdict{}, err
	}

	var findings, excepted []engine.Finding
	for i, verdict := range verdicts {
		for _, finding := range slices.Concat(verdict.Findings, verdict.Excepted) {
			if finding.Subject = (v1alpha1.Subject{URN: writes[i].urn}); finding.ExceptedBy == "" {
				findings = append(findings, finding)
			} else {
				excepted = append(excepted, finding)
			}
		}
	}
	verdict, err := c.engine.ExceptByURN(ctx, findings, c.Allow, c.facts)
	verdict.Excepted = append(verdict.Excepted, excepted...)
	return verdict, err
}

// judgeWrite keeps only the findings that do not rest on a secret or unknown value: those that
// hold both with a placeholder for it and without it, and are about another field.
func (c *checker) judgeWrite(ctx context.Context, w declared) (engine.Verdict, error) {
	verdict, err := c.judge(ctx, engine.NewRequest(w.object, w.old))
	if err != nil || len(verdict.Findings) == 0 {
		return verdict, err
	}
	object, opaque := preview.WithoutOpaque(w.object)
	old, wasOpaque := preview.WithoutOpaque(w.old)
	if opaque = append(opaque, wasOpaque...); len(opaque) == 0 {
		return verdict, nil
	}
	bare, err := c.judge(ctx, engine.NewRequest(object, old))
	verdict.Findings = slices.DeleteFunc(bare.Findings, func(finding engine.Finding) bool {
		return isAbout(finding, opaque) || !slices.ContainsFunc(verdict.Findings, func(other engine.Finding) bool { return confirms(other, finding) })
	})
	return verdict, err
}

// isAbout takes a finding without a field to be about the object's body, labels or annotations as a whole.
func isAbout(finding engine.Finding, opaque []document.Path) bool {
	return slices.ContainsFunc(opaque, func(path document.Path) bool {
		if len(finding.Field) > 0 {
			return finding.Field.Overlaps(path)
		}
		return !finding.Failed && slices.Contains([]string{"spec", "metadata", "metadata.labels", "metadata.annotations"}, path.String())
	})
}

// confirms reports whether a finding with placeholders bears out one without them. A rule that
// a placeholder of the wrong type made fail contradicts nothing that has a field of its own.
func confirms(marked, bare engine.Finding) bool {
	if marked.Rule != bare.Rule {
		return false
	}
	if marked.Failed {
		return bare.Failed || len(bare.Field) > 0
	}
	return marked.Action == bare.Action && marked.Message == bare.Message && marked.Field.Keys().String() == bare.Field.Keys().String()
}
