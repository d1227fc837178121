package manifest

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/pulwark/pulwark/internal/limits"
)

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
			return &yamlProblem{line, "a key must be text (if this is a template, render it first)"}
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
