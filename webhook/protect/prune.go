package protect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/preview"
	"github.com/pulwark/pulwark/webhook/exceptions"
)

// exceptionLife bounds the Exception if Prune is killed before it can delete it.
const exceptionLife = 10 * time.Minute

// Prune lifts the labels that Label set for this stack, where the state protects the object no
// more. It searches every kind, since an object may have left the state.
func (p *Protector) Prune(ctx context.Context, server discovery.ServerResourcesInterface) (problem error) {
	if len(p.State.Resources) == 0 {
		return errors.New("the state is empty, so it does not say which stack's labels to lift")
	}
	stack := preview.Stack(p.State.Resources[0].URN)
	kinds, err := p.kinds(server)
	if err != nil {
		return err
	}
	stale := p.stale(ctx, kinds, stack)
	subjects := make([]v1alpha1.Subject, len(stale))
	for i, live := range stale {
		subjects[i] = v1alpha1.Subject{Kind: live.GroupVersionKind().GroupKind().String(), Namespace: live.Namespace, Name: live.Name}
	}
	if len(stale) > 0 && !p.DryRun {
		exception := exceptions.New(subjects, []string{"protect-label"}, "pulwark protect --prune: "+stack+" no longer protects these", exceptionLife)
		err := exceptions.Grant(ctx, p.Client, exception)
		if exception.UID != "" {
			defer func() { problem = errors.Join(problem, p.Client.Delete(context.WithoutCancel(ctx), exception)) }()
		}
		if err != nil {
			return fmt.Errorf("cannot get the Exception that lifting a label needs: %w", err)
		}
	}
	for i, live := range stale {
		result := Result{Outcome: Lifted, Subject: subjects[i].String(), Done: i + 1, Total: len(stale)}
		if err := p.mark(ctx, live, nil, nil); err != nil {
			result.Outcome, result.Why = Failed, err.Error()
		}
		p.Report(result)
	}
	return ctx.Err()
}

// kinds lists what can carry a label. A group that does not answer is reported, and the rest searched.
func (p *Protector) kinds(server discovery.ServerResourcesInterface) ([]schema.GroupVersionKind, error) {
	lists, err := server.ServerPreferredResources()
	if discovery.IsGroupDiscoveryFailedError(err) {
		p.Report(Result{Outcome: Skipped, Subject: "the search of some kinds", Why: err.Error()})
	} else if err != nil {
		return nil, err
	}
	var kinds []schema.GroupVersionKind
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "patch"}}, lists) {
		for _, resource := range list.APIResources {
			kinds = append(kinds, schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind))
		}
	}
	return kinds, nil
}

func (p *Protector) stale(ctx context.Context, kinds []schema.GroupVersionKind, stack string) []*metav1.PartialObjectMetadata {
	// By name as well as by uid: the state may hide the uid, or be older than the object.
	keep, seen := map[v1alpha1.Subject]bool{}, map[types.UID]bool{}
	for _, r := range p.State.Resources {
		if o := r.Object; o != nil && (r.Protect || r.Inputs.Text("metadata", "labels", v1alpha1.ProtectLabel) == "true") {
			keep[v1alpha1.Subject{Kind: o.GroupKind().String(), Namespace: o.Namespace, Name: o.Name}] = true
			seen[types.UID(o.UID)] = true
		}
	}
	var stale []*metav1.PartialObjectMetadata
	for _, kind := range kinds {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := p.Client.List(ctx, list, client.MatchingLabels{v1alpha1.ProtectLabel: "true"}); err != nil && ctx.Err() == nil {
			p.Report(Result{Outcome: Failed, Subject: "the search of " + kind.GroupKind().String(), Why: err.Error()})
		}
		for i := range list.Items {
			live := &list.Items[i]
			live.SetGroupVersionKind(kind)
			subject := v1alpha1.Subject{Kind: kind.GroupKind().String(), Namespace: live.Namespace, Name: live.Name}
			if live.Annotations[v1alpha1.ProtectedByAnnotation] == stack && !keep[subject] && !seen[live.UID] && setByUs(live) {
				stale, seen[live.UID] = append(stale, live), true
			}
		}
	}
	slices.SortFunc(stale, func(a, b *metav1.PartialObjectMetadata) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return stale
}

// setByUs is false once another writer has set or claimed the label, whatever the annotation says.
func setByUs(live *metav1.PartialObjectMetadata) bool {
	return !slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		var fields struct {
			Metadata struct {
				Labels map[string]struct{} `json:"f:labels"`
			} `json:"f:metadata"`
		}
		if entry.Manager == string(fieldManager) || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			return false
		}
		_, owns := fields.Metadata.Labels["f:"+v1alpha1.ProtectLabel]
		return owns
	})
}
