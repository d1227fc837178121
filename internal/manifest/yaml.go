package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/pulwark/pulwark/internal/document"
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
		r.fail(before+problem.line, errors.New(problem.text+templateHint(text)))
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
	// A tree costs twenty times its text and few documents have findings, so it is built again when asked for.
	tree := sync.OnceValue(func() *yaml.Node {
		root, _ := parseYAML(text)
		return root
	})
	r.take(converted, line, yamlLocator{tree: tree, before: before})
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
	if mostValues(text) > limits.Values {
		return nil, &yamlProblem{1, fmt.Sprintf("one YAML document has more lines and values than the limit of %d: part its objects with ---, or use JSON", limits.Values)}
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

// mostValues bounds the size of a tree before it is built: each value takes one of these marks.
func mostValues(text []byte) int {
	count := 0
	for _, mark := range []string{"\n", "\r", "\u0085", "\u2028", "\u2029", ",", "[", "{", "- -", "? "} {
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
	return &yamlProblem{max(line, 1), "not valid YAML: " + cause}
}

func templateHint(text []byte) string {
	if bytes.Contains(text, []byte("{{")) {
		return " (if this is a template, render it first)"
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

// size is what a node comes to once its aliases are expanded.
type size struct{ values, bytes, depth int }

// measure checks a tree's keys and its expanded size, in time linear in its text.
type measure struct {
	sizes map[*yaml.Node]size // of the anchors that are complete
	room  int
}

func (m measure) node(node *yaml.Node, depth int) (size, *yamlProblem) {
	total := size{values: 1, bytes: len(node.Value)}
	if node.Kind == yaml.AliasNode {
		var complete bool
		if total, complete = m.sizes[node.Alias]; !complete {
			return size{}, &yamlProblem{node.Line, "an anchor contains itself"}
		}
	}
	if depth+total.depth > limits.Depth {
		return size{}, &yamlProblem{node.Line, fmt.Sprintf("it is nested deeper than the limit of %d", limits.Depth)}
	}
	for _, child := range node.Content {
		part, problem := m.node(child, depth+1)
		if problem != nil {
			return size{}, problem
		}
		total = size{total.values + part.values, total.bytes + part.bytes, max(total.depth, part.depth+1)}
		if total.values > 2*limits.Values { // keys count here too
			return size{}, &yamlProblem{child.Line, fmt.Sprintf("with its aliases expanded, it holds more values than the limit of %d", limits.Values)}
		}
		if total.bytes > m.room {
			return size{}, &yamlProblem{child.Line, limits.TooLarge("with its aliases expanded, the file", limits.FileBytes).Error()}
		}
	}
	if node.Anchor != "" {
		m.sizes[node] = total
	}
	return total, checkKeys(node)
}

func checkKeys(node *yaml.Node) *yamlProblem {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, line := resolve(pair[0]), pair[0].Line
		if key.Kind != yaml.ScalarNode || key.Tag == "!!null" {
			return &yamlProblem{line, "a key must be text"}
		}
		if seen[key.Value] && key.Tag != "!!merge" {
			return &yamlProblem{line, fmt.Sprintf("duplicate key %q%s", key.Value, separatorHint(key.Value))}
		}
		seen[key.Value] = true
	}
	return nil
}

func separatorHint(key string) string {
	if key == "apiVersion" || key == "kind" {
		return ": is a --- missing between two objects?"
	}
	return ""
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// yamlLocator finds lines under one path of a YAML document.
type yamlLocator struct {
	tree   func() *yaml.Node
	before int // the lines of the file before the document
	prefix document.Path
}

func (l yamlLocator) enter(m member) locator {
	l.prefix = append(slices.Clip(l.prefix), m.step)
	return l
}

func (l yamlLocator) lineOf(path document.Path) int {
	node := l.tree()
	line := node.Line
	for _, step := range slices.Concat(l.prefix, path) {
		key, value := yamlChild(resolve(node), step)
		if key == nil {
			break
		}
		line, node = key.Line, value
	}
	return l.before + line
}

// yamlChild returns the nodes at which a step starts and to which it leads.
func yamlChild(node *yaml.Node, step ast.Value) (key, value *yaml.Node) {
	if index, ok := step.(ast.Number); ok && node.Kind == yaml.SequenceNode {
		if i, ok := index.Int(); ok && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
	}
	name, ok := step.(ast.String)
	if !ok || node.Kind != yaml.MappingNode {
		return nil, nil
	}
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		switch {
		case pair[0].Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode:
			merged = append(merged, pair[1].Content...)
		case pair[0].Tag == "!!merge":
			merged = append(merged, pair[1])
		case pair[0].Value == string(name):
			return pair[0], pair[1]
		}
	}
	for _, other := range merged {
		if key, value := yamlChild(resolve(other), step); key != nil {
			return key, value
		}
	}
	return nil, nil
}
