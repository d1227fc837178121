package ruletest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/gatekeeper"
	"github.com/pulwark/pulwark/internal/limits"
	"github.com/pulwark/pulwark/internal/manifest"
)

// suite is a Suite as Gatekeeper's gator reads it. Its paths start at its own folder.
type suite struct {
	metav1.TypeMeta

	Metadata metav1.ObjectMeta `json:"metadata"`
	Tests    []suiteTest       `json:"tests"`
	Skip     bool              `json:"skip"`

	document manifest.Document
}

type suiteTest struct {
	Name       string      `json:"name"`
	Template   string      `json:"template"`
	Constraint string      `json:"constraint"`
	Expansion  string      `json:"expansion"`
	Cases      []suiteCase `json:"cases"`
	// Invalid expects the Constraint not to fit its template.
	Invalid bool `json:"invalid"`
	Skip    bool `json:"skip"`
}

type suiteCase struct {
	Name       string      `json:"name"`
	Object     string      `json:"object"`
	Inventory  []string    `json:"inventory"`
	Assertions []assertion `json:"assertions"`
	Skip       bool        `json:"skip"`
}

func findSuites(paths []string) ([]suite, error) {
	var (
		suites   []suite
		problems []error
	)
	for file, err := range manifest.Walk(paths, manifest.Extensions...) {
		var found []suite
		if err == nil && !slices.Contains([]string{".rego", ".gz", ".tgz"}, filepath.Ext(file.Path)) {
			found, err = suitesIn(file)
		}
		suites, problems = append(suites, found...), append(problems, err)
	}
	return suites, errors.Join(problems...)
}

func suitesIn(file manifest.File) ([]suite, error) {
	source, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	// Examples lie beside suites, and some are broken on purpose.
	text, err := io.ReadAll(limits.NewReader(manifest.Text(source), file.Name(), limits.FileBytes))
	if err != nil || !file.Named && !bytes.Contains(text, []byte("test.gatekeeper.sh")) && !bytes.Contains(text, []byte("Suite")) {
		return nil, err
	}
	documents, err := manifest.Read(file.Name(), bytes.NewReader(text), manifest.Options{Unchecked: true})
	var suites []suite
	for _, d := range documents {
		kind := d.Object.GroupVersionKind()
		if kind.Group == "test.gatekeeper.sh" || kind.Kind == "Suite" && d.Object.Get("tests") != nil {
			found := suite{document: d}
			err = errors.Join(err, d.Decode(nil, &found))
			suites = append(suites, found)
		}
	}
	return suites, err
}

func (s suite) path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(filepath.Dir(s.document.File), filepath.FromSlash(written))
}

func (s suite) run(ctx context.Context) []Result {
	var results []Result
	for i, test := range s.Tests {
		at := append(manifest.Field("tests"), ast.InternedValue(i))
		if s.Skip || test.Skip {
			results = append(results, s.result(at, Skipped, nil, test.Name))
			continue
		}
		judge, err := s.load(test)
		switch {
		case test.Invalid && errors.Is(err, gatekeeper.ErrInvalidConstraint):
			results = append(results, s.result(at, Passed, nil, test.Name))
			continue
		case test.Invalid && err == nil:
			err = errors.New("the Constraint is valid, but the test says that it is not")
		case err == nil && len(test.Cases) == 0:
			err = errors.New("the test has no cases")
		}
		if err != nil {
			results = append(results, s.result(at, Failed, err, test.Name))
			continue
		}
		for j, each := range test.Cases {
			status, err := Skipped, error(nil)
			if !each.Skip {
				status, err = Passed, s.runCase(ctx, judge, each)
			}
			results = append(results, s.result(append(slices.Clip(at), ast.String("cases"), ast.InternedValue(j)), status, err, test.Name, each.Name))
		}
	}
	return results
}

// result reports on the part of the suite at a path. An error fails it.
func (s suite) result(at document.Path, status Status, err error, names ...string) Result {
	result := Result{Name: strings.Join(names, "/"), File: s.document.File, Line: s.document.LineOf(at), Status: status}
	if err != nil {
		result.Status, result.Details = Failed, []string{err.Error()}
	}
	return result
}
