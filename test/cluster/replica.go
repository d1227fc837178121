package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const probeInterval = 200 * time.Millisecond

// A Replica is one pod of the chart's Deployment, run as a process.
type Replica struct {
	*Process

	// The addresses of the webhook, the metrics and the health checks.
	Address, MetricsAddress, HealthAddress string

	readinessPath      string
	ready, terminating atomic.Bool
}

// Launch starts a replica from the Deployment as it is stored now, and does not wait for it.
// The arguments are added to the Deployment's own.
func (w *Webhook) Launch(ctx context.Context, args ...string) (*Replica, error) {
	c := w.cluster
	deployment, err := w.deployment(ctx)
	if err != nil {
		return nil, err
	}
	pod, err := c.newPod(ctx, deployment)
	if err != nil {
		return nil, err
	}
	account, err := c.ServiceAccount(ctx, w.namespace, pod.spec.ServiceAccountName, "")
	if err != nil {
		return nil, err
	}
	port := FreePort()
	r := &Replica{
		Address:        address(port),
		MetricsAddress: address(FreePort()),
		HealthAddress:  address(FreePort()),
		readinessPath:  pod.container().ReadinessProbe.HTTPGet.Path,
	}
	// Of a flag given twice the last counts, which moves the listeners to loopback.
	command := exec.Command(Binary(), slices.Concat(pod.args, []string{
		"--kubeconfig=" + account.Kubeconfig,
		"--host=" + loopback,
		"--port=" + strconv.Itoa(port),
		"--metrics-address=" + r.MetricsAddress,
		"--health-address=" + r.HealthAddress,
	}, args)...)
	command.Dir, command.Env = pod.dir, pod.env
	if r.Process, err = c.Spawn(command); err != nil {
		return nil, fmt.Errorf("%w (make build writes bin/pulwark)", err)
	}

	life, end := context.WithCancel(c.life)
	go func() {
		<-r.Exited()
		end()
	}()
	go every(life, probeInterval, func() { _ = r.probe(life) })
	// As under a kubelet, the files stay as they are while the API server is away.
	go every(life, syncInterval, func() { _ = pod.syncVolumes(life) })

	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.replicas = append(w.replicas, r)
	return r, nil
}

func (w *Webhook) deployment(ctx context.Context) (*appsv1.Deployment, error) {
	var deployments appsv1.DeploymentList
	if err := w.cluster.Admin.Client.List(ctx, &deployments, client.InNamespace(w.namespace)); err != nil {
		return nil, err
	}
	if len(deployments.Items) != 1 {
		return nil, fmt.Errorf("want one Deployment in %s, found %d", w.namespace, len(deployments.Items))
	}
	return &deployments.Items[0], nil
}

// Ready reports whether the Service sends the replica new connections.
func (r *Replica) Ready() bool { return r.ready.Load() && !r.terminating.Load() && !r.ended() }

// AwaitReady waits for the Deployment's readiness probe to pass.
func (r *Replica) AwaitReady(ctx context.Context) error {
	return r.Await(ctx, func() error { return r.probe(ctx) })
}

// Stop does what deleting the pod would: new connections go elsewhere and the process gets SIGTERM.
// It returns the exit code.
func (r *Replica) Stop() int {
	r.terminating.Store(true)
	return r.Process.Stop()
}

func (r *Replica) probe(ctx context.Context) error {
	_, err := fetch(ctx, "http://"+r.HealthAddress+r.readinessPath)
	r.ready.Store(err == nil)
	return err
}

func (r *Replica) ended() bool {
	select {
	case <-r.Exited():
		return true
	default:
		return false
	}
}

func fetch(ctx context.Context, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
