package cluster_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
)

const holdVariable = "PULWARK_TEST_HOLD_CLUSTER"

func TestNothingOutlivesAKilledProgram(t *testing.T) {
	if os.Getenv(holdVariable) != "" {
		c := cluster.New(t, cluster.Options{NoOperator: true})
		fmt.Println(c.Dir, strings.TrimPrefix(c.Admin.Config.Host, "https://"))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	t.Parallel()
	holder := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), holdVariable+"=1")
	_, err := holder.StdinPipe()
	cluster.Must(t, err)
	output, err := holder.StdoutPipe()
	cluster.Must(t, err)
	cluster.Must(t, holder.Start())
	var dir, apiServer string
	_, err = fmt.Fscan(bufio.NewReader(output), &dir, &apiServer)
	cluster.Must(t, err)
	_, err = os.Stat(dir)
	cluster.Must(t, err)

	cluster.Must(t, holder.Process.Signal(syscall.SIGKILL))
	_ = holder.Wait()

	cluster.Eventually(t, func() error {
		if connection, err := net.Dial("tcp", apiServer); err == nil {
			return errors.Join(errors.New("the API server still listens"), connection.Close())
		}
		if _, err := os.Stat(dir); err == nil {
			return errors.New(dir + " is still there")
		}
		return nil
	})
}

func TestTheControlPlaneBehavesAsARealOne(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	admin := c.Admin.In(c.Namespace(t))
	const stack = "{apiVersion: pulumi.com/v1alpha1, kind: Stack, metadata: {name: api}, spec: {stack: dev}}"

	t.Run("a tenant writes Stacks in its own namespace only", func(t *testing.T) {
		tenant := c.Tenant(t, admin.Namespace)
		tenant.Apply(stack).OK(t)
		tenant.In("default").Apply(stack).Exits(t, 403)
	})
	t.Run("a run's token names its pod", func(t *testing.T) {
		c.StackRun(t, admin.Namespace, "api").Kubectl("auth", "whoami").OK(t).Says(t, "api-workspace-0")
	})
	t.Run("a claim is bound", func(t *testing.T) {
		admin.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`).OK(t)
		volume := admin.Bind(t, "data")
		admin.Kubectl("get", "persistentvolume", volume).OK(t).Says(t, "Bound")
	})
	t.Run("objects outlast the API server", func(t *testing.T) {
		cluster.Must(t, c.RestartAPIServer(t.Context()))
		admin.Intact(t, "stacks.pulumi.com/api")
	})
}
