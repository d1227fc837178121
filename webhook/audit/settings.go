package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/policyfile"
	"github.com/pulwark/pulwark/webhook/policy"
)

// Settings are the rules that admission has in force, as far as the command line can read them.
type Settings struct {
	Engine  *engine.Engine
	Install Install
	// Notes and Gaps belong in the outcome.
	Notes, Gaps []string
}

// Settings compiles the chart's values, the cluster's Policies and the given files. A file's Policy takes
// the place of the one with its name. A profile replaces that of the Policies that apply everywhere.
func (c *Cluster) Settings(ctx context.Context, files []engine.Source, profile string) (Settings, error) {
	var s Settings
	stored, err := policy.Stored(ctx, c.facts, true)
	if apierrors.IsForbidden(err) {
		s.Gaps = append(s.Gaps, "not allowed to list the cluster's Policies, so admission may have other rules")
	} else if err != nil {
		return s, err
	}
	chart, err := c.chartValues(ctx, &s.Install)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		s.Notes = append(s.Notes, "if the chart is installed, its values are not applied: "+err.Error())
	} else if err != nil {
		return s, fmt.Errorf("cannot read the installed chart's values: %w", err)
	} else if ours, _ := c.facts.Readable(ctx, policy.Resource); ours && s.Install.Name == "" {
		s.Notes = append(s.Notes, "Pulwark's CRDs are installed but its hooks are not: nothing is enforced, and the chart's values are not applied")
	}

	given := func(name string) bool {
		return slices.ContainsFunc(files, func(file engine.Source) bool { return file.Name == name })
	}
	reprofile := func(spec *v1alpha1.PolicySpec) {
		if profile != "" && spec.NamespaceSelector == nil && spec.Profile != "" {
			spec.Profile = profile
		}
	}
	fixed := slices.Clone(files)
	for _, source := range chart {
		if source.Name == policyfile.LooseName {
			source.Name = "the chart's policyFiles"
		}
		if reprofile(&source.Spec); !given(source.Name) {
			fixed = append(fixed, source)
		}
	}
	policies := slices.DeleteFunc(stored, func(p v1alpha1.Policy) bool { return given(p.Name) })
	all := slices.Clone(fixed)
	for i := range policies {
		reprofile(&policies[i].Spec)
		all = append(all, engine.Source{Name: policies[i].Name, Spec: policies[i].Spec})
	}
	if len(fixed) > 0 { // mistakes in files are the user's to hear of, and Build would work around them
		_, problems, err := engine.LoadDespiteProblems(all)
		if err = errors.Join(append(problems[:len(fixed)], err)...); err != nil {
			return s, err
		}
	}
	var broken map[string]error
	s.Engine, broken, err = policy.Build(fixed, policies)
	for _, name := range slices.Sorted(maps.Keys(broken)) {
		s.Notes = append(s.Notes, fmt.Sprintf("Policy %s does not load: %s", name, strings.ReplaceAll(broken[name].Error(), "\n", "; ")))
	}
	return s, err
}

// chartValues follows the webhook configuration to the release's ConfigMap. A search for its label
// would also find one that a tenant had planted.
func (c *Cluster) chartValues(ctx context.Context, install *Install) ([]engine.Source, error) {
	hooks, err := c.clients.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=pulwark"})
	if err != nil || len(hooks.Items) == 0 || len(hooks.Items[0].Webhooks) == 0 {
		return nil, err
	}
	service := hooks.Items[0].Webhooks[0].ClientConfig.Service
	if service == nil {
		return nil, nil
	}
	*install = Install{Namespace: service.Namespace, Name: service.Name}
	values, err := c.clients.CoreV1().ConfigMaps(install.Namespace).Get(ctx, install.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	set, err := policyfile.LoadTexts(values.Data)
	return set.Sources, err
}
