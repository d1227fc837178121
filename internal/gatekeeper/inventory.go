package gatekeeper

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/manifest"
)

// reads lists the resources that a template finds in data.inventory.
type reads []string

const syncAnnotation = "metadata.gatekeeper.sh/requires-sync-data"

var inventoryRef = ast.MustParseRef("data.inventory")

// findReads takes the kinds that a template declares, and those that its Rego spells out. One
// that declares none and does not always spell them out reads everything.
func (t *template) findReads() error {
	var declared [][]struct{ Groups, Kinds []string }
	if text := strings.Trim(t.document.Object.Text("metadata", "annotations", syncAnnotation), "\" \n"); text != "" {
		if json.Unmarshal([]byte(text), &declared) != nil {
			return t.document.Errorf(manifest.Field("metadata", "annotations", syncAnnotation), "%s is not a list of lists of groups and kinds", syncAnnotation)
		}
	}
	for _, entry := range slices.Concat(declared...) {
		for _, group := range entry.Groups {
			for _, kind := range entry.Kinds {
				t.reads = append(t.reads, inventory.ResourceOf(schema.GroupKind{Group: group, Kind: kind}).String())
			}
		}
	}
	vague := false
	for _, module := range t.modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if kind := kindIn(ref); kind.Kind != "" {
				t.reads = append(t.reads, inventory.ResourceOf(kind).String())
			} else if ref.HasPrefix(inventoryRef) {
				vague = true
			}
			return false
		})
	}
	if vague && len(declared) == 0 {
		t.reads = reads{inventory.Everything}
	}
	slices.Sort(t.reads)
	t.reads = slices.Compact(t.reads)
	return nil
}

// kindIn reads data.inventory.cluster[apiVersion][kind] or data.inventory.namespace[_][apiVersion][kind].
func kindIn(ref ast.Ref) schema.GroupKind {
	at := len(inventoryRef) + 1
	if len(ref) > at && document.Text(ref[at-1]) == "namespace" {
		at++
	}
	if !ref.HasPrefix(inventoryRef) || len(ref) < at+2 || document.Text(ref[at]) == "" {
		return schema.GroupKind{}
	}
	return schema.FromAPIVersionAndKind(document.Text(ref[at]), document.Text(ref[at+1])).GroupKind()
}

// inventory returns the part of data.inventory under a path, or nil. It asks only for what the path can reach.
func (r reads) inventory(path []string, find func(inventory.Query) ([]document.Object, error)) (*ast.Term, error) {
	var query inventory.Query
	rest := path[min(1, len(path)):] // apiVersion, kind, name
	if len(rest) > 0 && path[0] == "namespace" {
		query.Namespace, rest = rest[0], rest[1:]
	}
	if len(rest) > 2 {
		query.Name = rest[2]
	}
	if len(rest) > 1 {
		kind := schema.FromAPIVersionAndKind(rest[0], rest[1]).GroupKind()
		if resource := inventory.ResourceOf(kind).String(); slices.Contains(r, resource) {
			r = reads{resource}
		}
	}

	root := branch{}
	for _, query.Resource = range r {
		objects, err := find(query)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			place := []string{"cluster"}
			if object.Namespace() != "" {
				place = []string{"namespace", object.Namespace()}
			}
			root.put(append(place, object.Text("apiVersion"), object.Text("kind"), object.Name()), object)
		}
	}
	return document.AsObject(root.term()).Get(path...), nil
}

// branch is a level of data.inventory while it is built.
type branch map[string]interface{ term() *ast.Term }

type leaf struct{ document.Object }

func (l leaf) term() *ast.Term { return l.Term() }

func (b branch) put(path []string, object document.Object) {
	if len(path) == 1 {
		b[path[0]] = leaf{object}
		return
	}
	if b[path[0]] == nil {
		b[path[0]] = branch{}
	}
	b[path[0]].(branch).put(path[1:], object)
}

func (b branch) term() *ast.Term {
	members := make([][2]*ast.Term, 0, len(b))
	for key, child := range b {
		members = append(members, ast.Item(ast.StringTerm(key), child.term()))
	}
	return ast.ObjectTerm(members...)
}
