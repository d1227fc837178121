package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/manifest"
	"github.com/pulwark/pulwark/internal/preview"
	"github.com/pulwark/pulwark/internal/report"
)

// ReadState reads a stack's state from a file, or from standard input.
func ReadState(path string) (*preview.State, error) {
	file := manifest.File{Path: path}
	source, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	state, err := preview.ReadState(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return state, nil
}

func (c *checker) readState(path string) (err error) {
	c.state, err = ReadState(path)
	return err
}

// pulumiFile is a preview, open or read.
type pulumiFile struct {
	manifest.File

	source  io.Reader
	update  *preview.Preview
	objects []declared
	input   func() engine.Preview // waits until it is built
}

func (c *checker) readPreview(file *pulumiFile) (err error) {
	if file.update, err = preview.Read(file.source, c.state); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	file.input = sync.OnceValue(func() engine.Preview { return c.describe(file.update) })
	go file.input()
	file.objects = declaredBy(file.update)
	return nil
}

// judgePreview judges a whole update by the preview rules, and what it would write by the object rules.
func (c *checker) judgePreview(ctx context.Context, file *pulumiFile) error {
	var (
		steps, objects engine.Verdict
		group          errgroup.Group
	)
	update, writes := file.update, c.writes(file.objects)
	if err := c.patchFacts(ctx); err != nil {
		return err
	}

	if c.Explain != nil {
		group.SetLimit(1)
	}
	group.Go(func() (err error) {
		ctx, explain := c.explaining(ctx, "the preview "+file.Name())
		steps, err = c.engine.ValidatePreview(ctx, file.input(), c.facts)
		return errors.Join(err, explain())
	})
	group.Go(func() (err error) {
		objects, err = c.judgeWrites(ctx, writes)
		return err
	})
	if err := group.Wait(); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}

	for _, verdict := range []engine.Verdict{steps, objects} {
		for _, finding := range verdict.Findings {
			c.report.Findings = append(c.report.Findings, report.Finding{Finding: finding, File: file.Name()})
		}
		for _, finding := range verdict.Excepted {
			c.report.Excepted = append(c.report.Excepted, report.Finding{Finding: finding, File: file.Name()})
		}
	}
	c.report.Checked += 1 + len(writes)
	c.report.Losses = append(c.report.Losses, losses(update, steps)...)
	if update.MayHideDeletes {
		c.report.Notes = append(c.report.Notes, file.Name()+" deletes a resource before it replaces it, and then Pulumi does not "+
			"show the delete of a dependent that the program dropped. To rule that out, preview with --show-replacement-steps or check with --state")
	}
	return nil
}

func (c *checker) describe(update *preview.Preview) engine.Preview {
	resources := make(map[string]engine.Resource, len(update.Steps))
	for _, step := range update.Steps {
		if step.Old != nil && step.Old.Parent != "" { // a digest may show a component only as a parent
			resources[string(step.Old.Parent)] = engine.Resource{}
		}
	}
	for _, step := range update.Steps {
		var live engine.Resource
		if old := step.Old; old != nil && old.Object != nil {
			live = engine.Resource{Kind: old.Object.GroupKind(), Namespace: old.Object.Namespace, Name: old.Object.Name}
		}
		resources[string(step.URN)] = live
	}
	objects := func(yield func(document.Object) bool) {
		for _, step := range update.Steps {
			for _, state := range []*preview.Resource{step.Old, step.New} {
				if object := state.Declared(); object.Exists() && !yield(object) {
					return
				}
			}
		}
	}
	return engine.Preview{Input: update.Input().Term(), Resources: resources, Objects: objects, Disposable: c.Disposable, Allowed: c.Allow}
}
