package engine_test

import (
	"testing"

	"github.com/pulwark/pulwark/internal/engine"
)

func TestAReviewWithNoNamespaceTakesItsObjects(t *testing.T) {
	review := object(t, `{kind: AdmissionReview, request: {operation: CREATE, kind: {group: pulumi.com, kind: Stack}}}`)
	request := must(engine.ReadReview(review.With(stack(t, "").Term(), "request", "object")))(t)
	if got := request.Name().String(); got != "Stack shop/api" {
		t.Errorf("got %s", got)
	}
}
