package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Webhook is the running side of an installed chart: its replicas, behind its Service.
type Webhook struct {
	cluster   *Cluster
	namespace string
	port      int
	listener  net.Listener

	mutex    sync.Mutex
	replicas []*Replica
}

// RunWebhook plays the kubelet and the Service for a chart that is installed in the namespace.
// Unless replicas is zero, it returns once the API server is calling them.
func (c *Cluster) RunWebhook(ctx context.Context, namespace string, replicas int) (*Webhook, error) {
	c.progress("Starting the webhook")
	w := &Webhook{cluster: c, namespace: namespace}
	var err error
	if w.port, err = w.routeService(ctx); err != nil {
		return nil, err
	}
	if w.listener, err = net.Listen("tcp", w.Address()); err != nil {
		return nil, err
	}
	context.AfterFunc(c.life, func() { _ = w.listener.Close() })
	go balance(w.listener, w.endpoints)
	if replicas == 0 {
		return w, nil
	}
	for range replicas {
		if _, err := w.Launch(ctx); err != nil {
			return nil, err
		}
	}
	return w, w.AwaitServing(ctx)
}

// routeService points the Service that the hooks name at this machine, and returns the port that they dial.
func (w *Webhook) routeService(ctx context.Context) (int, error) {
	var configurations admissionv1.ValidatingWebhookConfigurationList
	if err := w.cluster.Admin.Client.List(ctx, &configurations); err != nil {
		return 0, err
	}
	for _, configuration := range configurations.Items {
		for _, hook := range configuration.Webhooks {
			if service := hook.ClientConfig.Service; service != nil && service.Namespace == w.namespace {
				const external = "spec: {type: ExternalName, externalName: localhost}"
				return int(*service.Port), w.cluster.Admin.In(w.namespace).Patch("service/"+service.Name, external).Err()
			}
		}
	}
	return 0, fmt.Errorf("no validating webhook names a Service in %s", w.namespace)
}

// Address is the Service's: connections to it go to the replicas that are ready.
func (w *Webhook) Address() string { return address(w.port) }

// Replicas are those that have not ended, oldest first.
func (w *Webhook) Replicas() []*Replica { return slices.DeleteFunc(w.launched(), (*Replica).ended) }

func (w *Webhook) launched() []*Replica {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.replicas)
}

func (w *Webhook) endpoints() []string {
	var addresses []string
	for _, replica := range w.Replicas() {
		if replica.Ready() {
			addresses = append(addresses, replica.Address)
		}
	}
	return addresses
}

// AddReplica is [Webhook.Launch], and then waits until the replica is ready.
func (w *Webhook) AddReplica(ctx context.Context) (*Replica, error) {
	replica, err := w.Launch(ctx)
	if err != nil {
		return nil, err
	}
	return replica, replica.AwaitReady(ctx)
}

// Roll replaces the replicas one by one, each new one being ready before an old one stops.
func (w *Webhook) Roll(ctx context.Context) error {
	for _, old := range w.Replicas() {
		if _, err := w.AddReplica(ctx); err != nil {
			return err
		}
		old.Stop()
	}
	return nil
}

// Kill kills every replica. The hooks stay registered, and [Webhook.AddReplica] ends the outage.
func (w *Webhook) Kill() {
	for _, replica := range w.Replicas() {
		replica.Kill()
	}
}

// Close kills every replica and frees the Service's port.
func (w *Webhook) Close() {
	w.Kill()
	_ = w.listener.Close()
}

// Logs is what all replicas, past and present, have written.
func (w *Webhook) Logs() string {
	var logs strings.Builder
	for _, replica := range w.launched() {
		logs.WriteString(replica.Logs())
	}
	return logs.String()
}

// AwaitServing waits until every replica is ready and a request passes through both hooks.
// The API server learns of hooks and their CA a moment after they are stored.
func (w *Webhook) AwaitServing(ctx context.Context) error {
	replicas := w.Replicas()
	if len(replicas) == 0 {
		return errors.New("no replica is running")
	}
	for _, replica := range replicas {
		if err := replica.AwaitReady(ctx); err != nil {
			return err
		}
	}
	before, err := w.Metrics(ctx)
	if err != nil {
		return err
	}
	return replicas[0].Await(ctx, func() error {
		probe := fmt.Sprintf(probeException, time.Now().Add(time.Minute).Format(time.RFC3339))
		if err := w.cluster.Admin.Apply(probe, client.DryRunAll).Err(); err != nil {
			return err
		}
		after, err := w.Metrics(ctx)
		if err != nil {
			return err
		}
		for _, hook := range []string{`hook="mutate"`, `hook="validate"`} {
			if after.Sum("pulwark_requests_total", hook) == before.Sum("pulwark_requests_total", hook) {
				return fmt.Errorf("no request has reached %s", hook)
			}
		}
		return nil
	})
}

// Both hooks see an Exception, whatever the policy.
const probeException = `
apiVersion: pulwark.dev/v1alpha1
kind: Exception
metadata: {name: probe}
spec: {subjects: [{kind: ConfigMap, namespace: probe, name: probe}], reason: a dry run, expiresAt: %q}
`
