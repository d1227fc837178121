package manifest

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/pulwark/pulwark/internal/document"
)

// json reads the JSON values of text, which starts on the given line.
func (r *reader) json(text []byte, line int) {
	values := jsontext.NewDecoder(bytes.NewBuffer(text))
	lines := lineCounter{text: text, line: line}
	for !r.gaveUp() {
		raw, err := values.ReadValue()
		if errors.Is(err, io.EOF) {
			return
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			r.fail(lines.at(min(int(syntax.ByteOffset), len(text)-1)), jsonProblem(syntax))
			return
		}
		end := int(values.InputOffset())
		value := jsonLocator{text: text[end-len(raw) : end], line: lines.at(end - len(raw))}
		r.take(value.text, value.line, value)
	}
}

// jsonProblem words a syntax error without the text that the parser quotes.
func jsonProblem(err *jsontext.SyntacticError) error {
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("duplicate key %q", err.JSONPointer.LastToken())
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut short")
	default:
		return errors.New("not valid JSON: look for a comment, a bad escape, text that is not UTF-8, or a missing or extra comma or quote")
	}
}

// lineCounter gives the lines of rising offsets in linear time.
type lineCounter struct {
	text         []byte
	offset, line int
}

func (c *lineCounter) at(offset int) int {
	if offset > c.offset {
		c.line += bytes.Count(c.text[c.offset:offset], newline)
		c.offset = offset
	}
	return c.line
}

// member is a member of a JSON object or an element of an array. Lines count from its parent's.
type member struct {
	step          ast.Value
	text          []byte
	keyLine, line int
}

// members visits what a valid JSON object or array holds, and nothing for any other value.
func members(text []byte) iter.Seq[member] {
	return func(yield func(member) bool) {
		tokens := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
		lines := lineCounter{text: text}
		opening, _ := tokens.ReadToken()
		kind := opening.Kind()
		for i := 0; kind == '{' || kind == '['; i++ {
			m := member{step: ast.InternedValue(i)}
			if kind == '{' {
				key, err := tokens.ReadToken()
				if err != nil || key.Kind() != '"' {
					return
				}
				m.step, m.keyLine = ast.String(key.String()), lines.at(int(tokens.InputOffset()))
			}
			raw, err := tokens.ReadValue()
			if err != nil {
				return
			}
			end := int(tokens.InputOffset())
			m.text, m.line = text[end-len(raw):end], lines.at(end-len(raw))
			if kind == '[' {
				m.keyLine = m.line
			}
			if !yield(m) {
				return
			}
		}
	}
}

// jsonLocator finds lines in the text of a JSON value.
type jsonLocator struct {
	text []byte
	line int
}

func (l jsonLocator) enter(m member) locator { return jsonLocator{m.text, l.line + m.line} }

func (l jsonLocator) lineOf(path document.Path) int {
	line := l.line
steps:
	for _, step := range path {
		for m := range members(l.text) {
			if ast.ValueEqual(m.step, step) {
				line, l = l.line+m.keyLine, jsonLocator{m.text, l.line + m.line}
				continue steps
			}
		}
		break
	}
	return line
}
