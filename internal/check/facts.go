package check

import (
	"context"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/parallel"
)

// addFact keeps Exceptions out: the change under review must not excuse itself.
func (c *checker) addFact(object document.Object) {
	if object.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
		c.facts.Put(object)
	}
}

// addWritten adds an object that passes through admission on its way into the cluster.
func (c *checker) addWritten(object document.Object) {
	c.addFact(object)
	if len(c.Sources) > 0 { // with no policy, only our own marks are patched
		c.unpatched = append(c.unpatched, object)
	}
}

// patchFacts makes the written objects what the cluster would store: two Stacks may clash only by their defaults.
func (c *checker) patchFacts(ctx context.Context) error {
	objects := c.unpatched
	c.unpatched = nil
	if err := parallel.Each(len(objects), func(i int) error {
		mutation, err := c.engine.Mutate(ctx, engine.NewRequest(objects[i], document.Object{}), c.facts)
		objects[i] = withLiveState(mutation.Request.Object, objects[i])
		return err
	}); err != nil {
		return err
	}
	for _, object := range objects {
		c.addFact(object)
	}
	return nil
}
