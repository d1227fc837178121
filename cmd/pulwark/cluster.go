package main

import (
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
)

// clusterFlags find a cluster as kubectl does, or the one that the process runs in.
type clusterFlags struct{ clientcmd.ClientConfig }

func addClusterFlags(command *cobra.Command) clusterFlags {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	command.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "the kubeconfig `FILE`")
	command.Flags().StringVar(&overrides.CurrentContext, "context", "", "the kubeconfig context")
	return clusterFlags{clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)}
}

func (f clusterFlags) config() (*rest.Config, error) {
	config, err := f.ClientConfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	config.UserAgent, config.QPS = "pulwark/"+currentVersion(), -1
	return config, nil
}

// client returns a client that knows Policies and Exceptions.
func (f clusterFlags) client() (client.Client, error) {
	config, err := f.config()
	if err != nil {
		return nil, err
	}
	ctrllog.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}
