// Package manifest reads Kubernetes objects from YAML and JSON files as kubectl does, and
// refuses what the API server would refuse or quietly drop. Its errors name the file and
// the line, and never hold a value, since that may be a secret.
package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/limits"
)

// Document is one object of a file.
type Document struct {
	Object document.Object
	File   string
	Line   int

	lines locator
}

// LineOf returns the line of a field or, if it is absent, of its nearest ancestor.
func (d Document) LineOf(path document.Path) int {
	if len(path) == 0 || d.lines == nil {
		return d.Line
	}
	return d.lines.lineOf(path)
}

// Errorf returns an error that begins with the file and the line of a field.
func (d Document) Errorf(path document.Path, format string, args ...any) error {
	return errorAt(d.File, d.LineOf(path), fmt.Errorf(format, args...))
}

// Options loosen Read.
type Options struct {
	// AllowUnknownFields accepts fields, versions and kinds from a newer operator or Kubernetes.
	AllowUnknownFields bool
	// SkipOthers passes over documents that are not meant as objects, such as Chart.yaml and values.yaml.
	SkipOthers bool
	// Unchecked takes any object as it is, for files whose shape the caller knows better.
	Unchecked bool
}

// Text decodes source by its byte order mark, if it has one.
func Text(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}

const (
	// maxProblems keeps the error of a thoroughly broken file readable.
	maxProblems = 20
	// A YAML document, or an object in JSON, is in memory several times over while it is read.
	maxDocumentBytes = limits.FileBytes / 4
	maxNodes         = limits.Values * 3 / 2
)

// Read returns the objects in source, with Lists replaced by their items. Errors call it file.
func Read(file string, source io.Reader, options Options) ([]Document, error) {
	r := &reader{file: file, options: options}
	r.take = func(text []byte, line int, lines locator) { r.value(text, line, lines, enclosure{}) }
	if err := r.read(source); err != nil {
		return nil, err
	}
	return r.documents, nil
}

// ReadValue returns the one YAML or JSON value in source, whatever its shape, or nil if there is none.
func ReadValue(file string, source io.Reader) (*ast.Term, error) {
	var value *ast.Term
	r := &reader{file: file}
	r.take = func(text []byte, line int, _ locator) {
		switch found, err := document.Decode(text); {
		case err != nil:
			r.fail(line, err)
		case found.Equal(ast.InternedNullTerm):
		case value != nil:
			r.fail(line, errors.New("want one document, found another"))
		default:
			value = found
		}
	}
	if err := r.read(source); err != nil {
		return nil, err
	}
	return value, nil
}

type reader struct {
	file    string
	options Options
	// take is given each document as valid JSON.
	take func(text []byte, line int, lines locator)

	expanded  int // the bytes that the file's YAML has come to so far
	documents []Document
	problems  []error
}

func (r *reader) read(source io.Reader) error {
	text, err := io.ReadAll(limits.NewReader(Text(source), "the file", limits.FileBytes))
	if err != nil {
		return fmt.Errorf("%s: %w", r.file, err)
	}
	r.stream(text)
	return errors.Join(r.problems...)
}

func (r *reader) fail(line int, err error) { r.add(errorAt(r.file, line, err)) }

func (r *reader) add(problems ...error) {
	r.problems = append(r.problems, problems[:min(len(problems), maxProblems-len(r.problems))]...)
}

func (r *reader) gaveUp() bool { return len(r.problems) == maxProblems }

func errorAt(file string, line int, err error) error { return fmt.Errorf("%s:%d: %w", file, line, err) }

var (
	newline = []byte("\n")
	// A brace that no quote follows opens YAML's flow style, or a template.
	jsonStart    = regexp.MustCompile(`\A\s*(\[\s*)?\{\s*["}/]`)
	badSeparator = regexp.MustCompile(`(?m)^---[^\S\n]*[^\s#]`)
)

// stream reads the parts of text between --- lines.
func (r *reader) stream(text []byte) {
	if !bytes.HasSuffix(text, newline) {
		text = append(text, '\n') // YAMLReader loses an open last line that just fills its buffer
	}
	if !bytes.HasPrefix(text, []byte("---")) && !bytes.Contains(text, []byte("\n---")) {
		r.part(text, 1) // YAMLReader would copy it twice
		return
	}
	parts := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for line := 1; !r.gaveUp(); {
		part, err := parts.Read()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			if at := badSeparator.FindIndex(text); at != nil {
				line = 1 + bytes.Count(text[:at[0]], newline)
			}
			r.fail(line, errors.New("only a comment may follow --- on its line"))
			return
		}
		r.part(part, line)
		line += bytes.Count(part, newline) + 1
	}
}

func (r *reader) part(text []byte, line int) {
	switch {
	case r.options.SkipOthers && !mayHoldObjects(text):
	case jsonStart.Match(text):
		r.json(text, line)
	default:
		r.yaml(text, line)
	}
}

// mayHoldObjects spares other tools' files from having to parse. Text that cannot be
// searched, such as UTF-16 with no byte order mark, goes on to fail.
func mayHoldObjects(text []byte) bool {
	text = bytes.ToLower(text)
	return bytes.Contains(text, []byte("apiversion")) || bytes.Contains(text, []byte("kind")) || bytes.IndexByte(text, 0) >= 0
}
