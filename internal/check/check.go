// Package check judges files: manifests, AdmissionReviews and Pulumi previews.
package check

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/manifest"
	"github.com/pulwark/pulwark/internal/preview"
	"github.com/pulwark/pulwark/internal/report"
)

// Options say what to judge, and against what.
type Options struct {
	Paths, Old, Inventory []string
	Sources               []engine.Source
	// Namespace is that of objects without one.
	Namespace string
	// Delete judges the deletion of the objects in Paths.
	Delete             bool
	AllowUnknownFields bool
	// MaxExceptionDuration bounds the Exceptions among the objects.
	MaxExceptionDuration time.Duration

	// For previews.
	State      string
	Allow      []string
	Disposable bool

	// Explain, if set, is told how each verdict came about.
	Explain io.Writer
}

// extensions are those of the files that are read in a folder.
var extensions = append(slices.Clone(manifest.Extensions), ".jsonl", ".json.gz", ".jsonl.gz", ".json.zst", ".jsonl.zst")

type checker struct {
	Options

	engine *engine.Engine
	facts  *inventory.Files
	state  *preview.State
	report report.Report

	unpatched []document.Object
}

// Run judges every path. An error means that there is no verdict.
func Run(ctx context.Context, options Options) (report.Report, error) {
	c := &checker{Options: options, facts: inventory.NewFiles()}
	if err := c.run(ctx); err != nil {
		return report.Report{}, err
	}
	c.report.Titles = map[string]string{}
	for _, rule := range c.engine.Rules() {
		c.report.Titles[rule.ID] = rule.Title
	}
	return c.report, nil
}

func (c *checker) run(ctx context.Context) error {
	inputs := slices.Concat(c.Paths, c.Old, c.Inventory, []string{c.State})
	if first := slices.Index(inputs, manifest.Stdin); first >= 0 && slices.Contains(inputs[first+1:], manifest.Stdin) {
		return errors.New("standard input can be read only once")
	}
	if c.State != "" {
		if err := c.readState(c.State); err != nil {
			return err
		}
	}
	known, err := c.readObjects(c.Inventory)
	if err != nil {
		return err
	}
	old, err := c.readObjects(c.Old)
	if err != nil {
		return err
	}

	var (
		documents []manifest.Document
		previews  []*pulumiFile
		problems  []error
	)
	for file, err := range manifest.Walk(c.Paths, extensions...) {
		if err != nil {
			return err
		}
		source, err := file.Open()
		if err != nil {
			return err
		}
		// A preview is a stream, and waits open until the manifests beside it are known.
		text := bufio.NewReaderSize(source, preview.HeadBytes)
		head, _ := text.Peek(preview.HeadBytes) // whoever reads on meets the same error
		opening, _ := io.ReadAll(manifest.Text(bytes.NewReader(head)))
		if preview.Recognize(head) || preview.Recognize(opening) {
			defer source.Close() // it must outlast the loop
			previews = append(previews, &pulumiFile{File: file, source: text})
			continue
		}
		read, err := manifest.Read(file.Name(), text, c.optionsFor(file))
		if err == nil && len(read) == 0 {
			err = failedOutput(file, bytes.TrimSpace(opening))
		}
		documents, problems = append(documents, read...), append(problems, err, source.Close())
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}

	changes, err := c.changes(documents, old, known)
	if err != nil {
		return err
	}
	if len(changes)+len(previews) == 0 {
		return fmt.Errorf("nothing to judge: %s holds no manifest, AdmissionReview or preview", c.Paths[0])
	}
	return c.judgeAll(ctx, changes, previews)
}

func (c *checker) judgeAll(ctx context.Context, changes []change, previews []*pulumiFile) (err error) {
	use := engine.Use{Written: slices.Clone(c.unpatched), Previews: len(previews) > 0}
	for _, change := range changes {
		use.Requests = append(use.Requests, change.request)
	}
	for _, file := range previews {
		if err := c.readPreview(file); err != nil {
			return err
		}
		for _, declared := range file.objects {
			use.Written = append(use.Written, declared.object)
		}
	}
	if c.engine, err = engine.LoadFor(c.Sources, use); err != nil {
		return err
	}
	if err := c.judgeChanges(ctx, changes); err != nil {
		return err
	}
	for _, file := range previews {
		if err := c.judgePreview(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

// failedOutput tells what a failed command left in place of a preview from a file that may hold no
// object: YAML, or the JSON of another tool.
func failedOutput(file manifest.File, opening []byte) error {
	switch {
	case file.Path == manifest.Stdin:
		return errors.New("standard input is empty: did the command before the pipe fail?")
	case slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(file.Path))), file.Path == os.DevNull:
		return nil
	case len(opening) == 0:
		return fmt.Errorf("%s is empty: did the command that wrote it fail?", file.Name())
	case !file.Named && opening[0] != '{' && opening[0] != '[':
		return fmt.Errorf("%s is not JSON: did the command that wrote it fail?", file.Name())
	}
	return nil
}

func (c *checker) optionsFor(file manifest.File) manifest.Options {
	return manifest.Options{AllowUnknownFields: c.AllowUnknownFields, SkipOthers: !file.Named}
}

func (c *checker) readObjects(paths []string) ([]manifest.Document, error) {
	var documents []manifest.Document
	for file, err := range manifest.Walk(paths, manifest.Extensions...) {
		if err != nil {
			return nil, err
		}
		read, err := file.Read(c.optionsFor(file))
		if err != nil {
			return nil, err
		}
		documents = append(documents, read...)
	}
	return documents, nil
}
