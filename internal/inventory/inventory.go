// Package inventory is how rules learn about objects other than the one being judged.
package inventory

import (
	"context"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/pulwark/pulwark/internal/document"
)

// Facts is a cluster, or files that stand for one. An error means that the answer is unknown,
// which is never the same as absent.
type Facts interface {
	Find(context.Context, Query) ([]document.Object, error)
	// Readable reports whether Find may be asked for a resource.
	Readable(ctx context.Context, resource string) (bool, error)
	Authorize(context.Context, authenticationv1.UserInfo, authorizationv1.ResourceAttributes) (Access, error)
}

// Access is the authorizer's answer.
type Access string

// Files have no authorizer, so they answer NotAsked.
const (
	Allowed  Access = "allowed"
	Denied   Access = "denied"
	NotAsked Access = "not asked"
)

// Everything stands for every readable resource.
const Everything = "*"

// Query selects objects. An empty field selects all.
type Query struct {
	// Resource is PLURAL.GROUP or Kind.GROUP.
	Resource, Namespace, Name string
	// Prefix is the start of the name.
	Prefix string
	// Labels is a label selector.
	Labels string
	// Index and Key select the objects that the index files under the key.
	Index *Index
	Key   string
	// Limit, unless zero, is how many objects are enough.
	Limit int
	// Live asks for the present state, not a cache's.
	Live bool
}

// Index files the objects of one resource under keys that a rule computes.
type Index struct {
	Name, Resource string
	// Version changes when Keys may give other answers.
	Version string
	Keys    func(document.Object) ([]string, error)
}

// Filter returns a test of names and labels.
func (q Query) Filter() (func(name string, labelSet map[string]string) bool, error) {
	selector, err := labels.Parse(q.Labels)
	return func(name string, labelSet map[string]string) bool {
		return strings.HasPrefix(name, q.Prefix) && selector.Matches(labels.Set(labelSet))
	}, err
}
