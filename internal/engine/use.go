package engine

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pulwark/pulwark/internal/document"
)

// Use is all that an engine will be asked to judge. With none, it judges anything, by users' rules alone.
type Use struct {
	Requests []Request
	// Written are objects to create or update.
	Written  []document.Object
	Previews bool
}

func (u Use) routes() map[route]bool {
	routes := map[route]bool{}
	for _, request := range u.Requests {
		routes[request.route()] = true
	}
	seen := map[schema.GroupVersionKind]bool{}
	for _, object := range u.Written {
		if kind := object.GroupVersionKind(); !seen[kind] {
			seen[kind] = true
			routes[NewRequest(object, document.Object{}).route()], routes[NewRequest(object, object).route()] = true, true
		}
	}
	if u.Previews {
		routes[route{preview: true}] = true
	}
	return routes
}

// mustServe refuses what the rules that were left out would let pass unjudged.
func (e *Engine) mustServe(route route) error {
	if len(e.routes) > 0 && !e.routes[route] {
		return errors.New("its rules were not loaded")
	}
	return nil
}
