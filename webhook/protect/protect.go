// Package protect carries Pulumi's protect option into a cluster, as the label that admission enforces.
package protect

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/preview"
)

// fieldManager is not Pulumi's, so Pulumi neither sees the label as drift nor takes it off.
const fieldManager = client.FieldOwner("pulwark")

// Outcome is what became of one object.
type Outcome string

// The outcomes.
const (
	Labelled  Outcome = "labelled"
	Unchanged Outcome = "unchanged"
	Lifted    Outcome = "lifted"
	Skipped   Outcome = "skipped"
	NotFound  Outcome = "not found"
	Failed    Outcome = "failed"
)

// Result is reported as each object is done.
type Result struct {
	Outcome Outcome
	Subject string
	// Why explains a Skipped, NotFound or Failed.
	Why string
	// Done of Total objects have their results.
	Done, Total int
}

// Protector labels the objects of one stack. It reads only metadata, so never a Secret's values.
type Protector struct {
	Client client.Client
	State  *preview.State
	// DryRun reports the same results and writes nothing.
	DryRun bool
	Report func(Result)
}

// Label labels each object that the state protects. It stops early only if ctx ends.
func (p *Protector) Label(ctx context.Context) error {
	var protected []*preview.Resource
	for _, r := range p.State.Resources {
		if r.Protect && r.Custom && !r.External && strings.HasPrefix(string(r.URN.Type()), "kubernetes:") {
			protected = append(protected, r)
		}
	}
	for i, r := range protected {
		result := Result{Subject: string(r.URN), Done: i + 1, Total: len(protected)}
		if o := r.Object; o != nil {
			result.Subject = v1alpha1.Subject{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}.String()
		}
		result.Outcome, result.Why = p.label(ctx, r)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		p.Report(result)
	}
	return nil
}

func (p *Protector) label(ctx context.Context, r *preview.Resource) (outcome Outcome, why string) {
	if r.Object == nil {
		return Skipped, "the state does not list the objects of a Helm Release, and a Patch owns none"
	}
	if r.Object.UID == "" {
		return NotFound, "the state does not show its uid"
	}
	live, err := p.get(ctx, r.Object)
	switch {
	case apierrors.IsNotFound(err):
		return NotFound, "the cluster has no such object"
	case meta.IsNoMatchError(err):
		return NotFound, "the cluster has no such kind"
	case err != nil:
		return Failed, err.Error()
	case string(live.UID) != r.Object.UID:
		return NotFound, "the object of that name has another uid: it was made anew, or this is another cluster"
	}

	switch value, labelled := live.Labels[v1alpha1.ProtectLabel]; {
	case value == "true":
		return Unchanged, ""
	case labelled: // to overwrite what the program sets would be drift
		return Skipped, fmt.Sprintf("it is labelled %s=%s: remove that label first", v1alpha1.ProtectLabel, value)
	}
	if err := p.mark(ctx, live, new("true"), new(preview.Stack(r.URN))); err != nil {
		return Failed, err.Error()
	}
	return Labelled, ""
}

// get reads an object in the version that the cluster prefers: the state's may be served no more.
func (p *Protector) get(ctx context.Context, object *preview.Object) (*metav1.PartialObjectMetadata, error) {
	mapping, err := p.Client.RESTMapper().RESTMapping(object.GroupKind())
	if err != nil {
		return nil, err
	}
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(mapping.GroupVersionKind)
	return live, p.Client.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: object.Name}, live)
}

// mark sets the label and the annotation, or with nil removes them. The uid in the patch makes
// the API server refuse it if another object has taken the name.
func (p *Protector) mark(ctx context.Context, live *metav1.PartialObjectMetadata, label, stack *string) error {
	if p.DryRun {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"uid":         live.UID,
		"labels":      map[string]*string{v1alpha1.ProtectLabel: label},
		"annotations": map[string]*string{v1alpha1.ProtectedByAnnotation: stack},
	}})
	if err != nil {
		return err
	}
	return p.Client.Patch(ctx, live, client.RawPatch(types.MergePatchType, patch), fieldManager)
}
