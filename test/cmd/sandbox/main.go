// Command sandbox runs a local control plane with Pulwark installed, until it is interrupted.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulwark/pulwark/test/cluster"
)

const welcome = `
Pulwark is ready. In another terminal:

  export KUBECONFIG=%q PATH="%s:%s:$PATH"
  kubectl apply -f examples/namespace.yaml -f examples/leaky-stack.yaml

The webhook logs to %s. Press Ctrl-C to stop and remove everything.
`

func main() { cluster.Main(run) }

func run(ctx context.Context, options cluster.Options) error {
	c, err := cluster.Start(ctx, options)
	if err != nil {
		return err
	}
	defer c.Stop()
	webhook, err := c.Install(ctx, cluster.Release{})
	if err != nil {
		return err
	}
	replica := webhook.Replicas()[0]

	kubeconfig := cluster.Path("bin/sandbox/kubeconfig")
	if err := publish(c.Admin.Kubeconfig, kubeconfig); err != nil {
		return err
	}
	defer os.Remove(kubeconfig)
	fmt.Printf(welcome, kubeconfig, filepath.Dir(cluster.Binary()), filepath.Dir(c.Tool("kubectl")), replica.LogFile())

	select {
	case <-replica.Exited():
		fmt.Println("The webhook has ended. The control plane runs on, and its hooks fail closed.")
		<-ctx.Done()
	case <-ctx.Done():
	}
	return nil
}

// publish copies a file so that whoever waits for it never reads half of it.
func publish(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o750), os.WriteFile(to+".new", content, 0o600), os.Rename(to+".new", to))
}
