package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/pulwark/pulwark/internal/limits"
)

// yaml reads one YAML document, which starts on the given line. The node tree shows its
// lines and its shape; the values come from kubectl's parser, to which yes and off are booleans.
func (r *reader) yaml(text []byte, first int) {
	before := first - 1
	root, problem := parseYAML(text)
	if root != nil {
		measure := measure{sizes: map[*yaml.Node]size{}, room: limits.FileBytes - r.expanded}
		var expanded size
		expanded, problem = measure.node(root, 0)
		r.expanded += expanded.bytes
	}
	if problem != nil {
		r.fail(before+problem.line, errors.New(problem.text))
		return
	}
	if root == nil {
		return
	}
	line := before + root.Line
	converted, err := kyaml.YAMLToJSON(text)
	if err != nil {
		r.fail(line, conversionProblem(err))
		return
	}
	r.take(converted, line, yamlLocator{tree: &lazyTree{text: text}, before: before})
}

// yamlProblem is a fault on a line that counts from the start of its document.
type yamlProblem struct {
	line int
	text string
}

var (
	syntaxError   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// parseYAML returns no node for an empty document.
func parseYAML(text []byte) (*yaml.Node, *yamlProblem) {
	if len(text) > maxDocumentBytes || mostNodes(text) > maxNodes {
		const advice = "one YAML document is past the limit of %d MiB, or of %d lines, keys and values: part its objects with ---, or use JSON"
		return nil, &yamlProblem{1, fmt.Sprintf(advice, maxDocumentBytes>>20, maxNodes)}
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&first)
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			return nil, &yamlProblem{second.Line, "kubectl would drop the document that starts here: end lines with LF or CRLF, and put --- on a line of its own"}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, syntaxProblem(err, text)
	}
	if len(first.Content) == 0 {
		return nil, nil
	}
	return first.Content[0], nil
}

// mostNodes estimates the size of a tree before it is built, by the marks that stand between nodes.
func mostNodes(text []byte) int {
	count := bytes.Count(text, []byte(",")) // twice, since {a, b} has a value for each key
	for _, mark := range []string{"\n", "\r", "\u0085", "\u2028", "\u2029", ",", "[", "{", "- ", ": ", "? "} {
		count += bytes.Count(text, []byte(mark))
	}
	return count
}

func syntaxProblem(err error, text []byte) *yamlProblem {
	match := syntaxError.FindStringSubmatch(err.Error())
	if match == nil {
		return &yamlProblem{1, "not valid YAML"}
	}
	line, _ := strconv.Atoi(match[1])
	cause := match[2]
	// The parser's messages are fixed but for this one, which would quote a password that starts with *.
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		head, _, _ := bytes.Cut(text, []byte("*"+anchor[1]))
		line, cause = 1+bytes.Count(head, newline), "an alias names no anchor; quote a value that starts with *"
	}
	return &yamlProblem{max(line, 1), "not valid YAML: " + cause + syntaxHint(text)}
}

const slashComment = "take out the // comment"

// syntaxHint names the usual causes for which the parser's own words are of no help.
func syntaxHint(text []byte) string {
	for _, cause := range []struct{ mark, hint string }{
		{"\x00", "save it as UTF-8"},
		{"\n```", "take out the Markdown fence"},
		{"\n//", slashComment},
		{"\u00a0", "it holds a non-breaking space"},
		{"\n\t", "indent with spaces, not tabs"},
		{"{{", "if this is a template, render it first"},
	} {
		if bytes.Contains(text, []byte(cause.mark)) || bytes.HasPrefix(text, []byte(strings.TrimPrefix(cause.mark, "\n"))) {
			return " (" + cause.hint + ")"
		}
	}
	return ""
}

// conversionProblem words an error without the values that the library quotes.
func conversionProblem(err error) error {
	for _, cause := range []string{"document contains excessive aliasing", "map merge requires map or sequence of maps as the value"} {
		if strings.HasSuffix(err.Error(), cause) {
			return errors.New("not valid YAML: " + cause)
		}
	}
	return errors.New("a value in this document has no JSON form: look for .inf, .nan, or a tag such as !!int that does not fit")
}
