package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
)

// Stored returns the cluster's Policies, the oldest first: of two that clash, the newcomer is at fault.
func Stored(ctx context.Context, from inventory.Facts, live bool) ([]v1alpha1.Policy, error) {
	objects, err := from.Find(ctx, inventory.Query{Resource: Resource, Live: live})
	if err != nil {
		return nil, fmt.Errorf("cannot read Policies: %w", err)
	}
	policies := make([]v1alpha1.Policy, len(objects))
	for i, object := range objects {
		if err := json.Unmarshal(document.Encode(object.Term()), &policies[i]); err != nil {
			return nil, fmt.Errorf("cannot read Policy %s: %w", object.Name(), err)
		}
	}
	slices.SortStableFunc(policies, func(a, b v1alpha1.Policy) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return policies, nil
}

// versionOf changes with any spec, and not with a status.
func versionOf(policies []v1alpha1.Policy) string {
	var version strings.Builder
	for _, policy := range policies {
		fmt.Fprintln(&version, policy.UID, policy.Generation)
	}
	return version.String() + "."
}

// Build compiles files and Policies. A Policy that does not load stands as it last did, and its error is returned by name.
func Build(files []engine.Source, policies []v1alpha1.Policy) (*engine.Engine, map[string]error, error) {
	sources := slices.Concat(files, sourcesOf(policies))
	built, problems, err := engine.LoadDespiteProblems(sources)
	failures, again := map[string]error{}, false
	for i, policy := range policies {
		if problem := problems[len(files)+i]; problem != nil {
			failures[policy.Name] = problem
			if policy.Status.LastLoaded != nil {
				sources[len(files)+i].Spec, again = *policy.Status.LastLoaded, true
			}
		}
	}
	if again {
		built, _, err = engine.LoadDespiteProblems(sources)
	}
	return built, failures, err
}

func sourcesOf(policies []v1alpha1.Policy) []engine.Source {
	sources := make([]engine.Source, len(policies))
	for i, policy := range policies {
		sources[i] = engine.Source{Name: policy.Name, Spec: policy.Spec}
	}
	return sources
}
