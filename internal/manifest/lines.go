package manifest

import (
	"slices"
	"sync"
	"weak"

	"github.com/open-policy-agent/opa/v1/ast"
	"go.yaml.in/yaml/v3"

	"github.com/pulwark/pulwark/internal/document"
)

// lazyTree builds a document's tree when asked for, and lets it go when it is not: it costs
// twenty times its text, and few documents have findings.
type lazyTree struct {
	text  []byte
	mutex sync.Mutex
	built weak.Pointer[yaml.Node]
}

func (t *lazyTree) root() *yaml.Node {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	root := t.built.Value()
	if root == nil {
		root, _ = parseYAML(t.text) // it has parsed before
		t.built = weak.Make(root)
	}
	return root
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// yamlLocator finds lines under one path of a YAML document.
type yamlLocator struct {
	tree   *lazyTree
	before int // the lines of the file before the document
	prefix document.Path
}

func (l yamlLocator) enter(m member) locator {
	l.prefix = append(slices.Clip(l.prefix), m.step)
	return l
}

func (l yamlLocator) lineOf(path document.Path) int {
	node := l.tree.root()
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
