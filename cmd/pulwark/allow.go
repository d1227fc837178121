package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/webhook/exceptions"
)

func newAllowCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "allow KIND/NAME... --reason TEXT",
		Short: "Create an Exception, and return once it is in force",
		Long:  "Create an Exception for objects, or for Pulumi resources by their URNs, and return once it is in force.",
		Example: `  pulwark allow pvc/orders -n shop --reason "moving to the encrypted class"
  pulwark allow namespace/staging --reason "closing it down" --for 1h --dry-run > exception.yaml`,
		Args: cobra.MinimumNArgs(1),
	}
	cluster, flags := addClusterFlags(command), command.Flags()
	namespace := flags.StringP("namespace", "n", "", "the namespace of the objects (default that of the kubeconfig)")
	reason := flags.String("reason", "", "why, for whoever reads the log")
	duration := model.Duration(15 * time.Minute) // unlike Go's own, it knows days
	flags.Var(&duration, "for", "how long it lasts, such as 90m or 7d")
	rules := flags.StringSlice("rule", nil, "the `ID` of a rule that it covers (default all)")
	dryRun := flags.Bool("dry-run", false, "print the Exception, for Git or for check --policy; this needs no cluster")
	cobra.CheckErr(command.MarkFlagRequired("reason"))

	command.RunE = func(command *cobra.Command, names []string) error {
		if duration <= 0 {
			return errors.New("--for must be longer than zero")
		}
		current, _, _ := cluster.Namespace() // with no kubeconfig there is only the default
		subjects := make([]v1alpha1.Subject, len(names))
		grant := func(kindOf func(string) (string, bool, error)) (*v1alpha1.Exception, error) {
			for i, name := range names {
				var err error
				if subjects[i], err = subjectOf(name, cmp.Or(*namespace, current, "default"), kindOf); err != nil {
					return nil, err
				}
			}
			exception := exceptions.New(subjects, *rules, *reason, time.Duration(duration))
			return exception, exception.Spec.Validate(time.Now(), math.MaxInt64) // the reader of the Exception sets the limit
		}

		if *dryRun {
			exception, err := grant(knownKind)
			if err != nil {
				return err
			}
			text, err := yaml.Marshal(exception)
			if err == nil {
				_, err = command.OutOrStdout().Write(text)
			}
			return err
		}
		client, err := cluster.client()
		if err != nil {
			return err
		}
		exception, err := grant(func(kind string) (string, bool, error) { return servedKind(client.RESTMapper(), kind) })
		if err == nil {
			err = exceptions.Grant(command.Context(), client, exception)
		}
		if err == nil {
			_, err = fmt.Fprintf(command.OutOrStdout(), "Exception %s is in force until %s, for %v and %s\n", exception.Name,
				exception.Spec.ExpiresAt.UTC().Format(time.RFC3339), subjects, cmp.Or(strings.Join(*rules, ", "), "every rule"))
		}
		return err
	}
	return command
}

func subjectOf(argument, namespace string, kindOf func(string) (kind string, namespaced bool, err error)) (v1alpha1.Subject, error) {
	if strings.HasPrefix(argument, "urn:") {
		return v1alpha1.Subject{URN: argument}, nil
	}
	typed, name, _ := strings.Cut(argument, "/")
	if typed == "" || name == "" {
		return v1alpha1.Subject{}, fmt.Errorf("%q is neither KIND/NAME nor a URN", argument)
	}
	kind, namespaced, err := kindOf(typed)
	if !namespaced {
		namespace = ""
	}
	return v1alpha1.Subject{Kind: kind, Namespace: namespace, Name: name}, err
}

// knownKind needs no cluster. An Exception matches any other kind by its name or its plural, in any case.
func knownKind(typed string) (string, bool, error) {
	kind := inventory.KnownKind(typed)
	return kind, !inventory.ClusterScoped(schema.GroupKind{Kind: kind}), nil
}

func servedKind(mapper meta.RESTMapper, typed string) (string, bool, error) {
	if strings.ContainsAny(typed, "*?") {
		return typed, true, nil
	}
	kind, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(inventory.KnownKind(typed))).WithVersion(""))
	if meta.IsAmbiguousError(err) {
		return knownKind(typed)
	} else if err != nil {
		return "", false, fmt.Errorf("cannot find the kind %q: %w", typed, err)
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return "", false, err
	}
	if strings.Contains(typed, ".") {
		return kind.GroupKind().String(), mapping.Scope.Name() == meta.RESTScopeNameNamespace, nil
	}
	return kind.Kind, mapping.Scope.Name() == meta.RESTScopeNameNamespace, nil
}
