package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// withAndWithout returns the median of a trial with Pulwark's hooks registered, and with none.
// The order flips each round, so that a cluster that slows as it fills favours neither.
func (d *doors) withAndWithout(ctx context.Context, rounds int, trial func() (time.Duration, error)) (with, without time.Duration, err error) {
	hooks := []client.Object{&admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}}
	for _, hook := range hooks {
		if err := d.Admin.Client.Get(ctx, client.ObjectKey{Name: cluster.ReleaseName}, hook); err != nil {
			return 0, 0, err
		}
	}
	defer func() { err = errors.Join(err, d.register(ctx, hooks, true)) }()
	if _, err := trial(); err != nil { // to warm up
		return 0, 0, err
	}
	durations := map[bool][]time.Duration{}
	for round := range rounds {
		for _, registered := range []bool{round%2 == 0, round%2 != 0} {
			if err := d.register(ctx, hooks, registered); err != nil {
				return 0, 0, err
			}
			took, err := trial()
			if err != nil {
				return 0, 0, err
			}
			durations[registered] = append(durations[registered], took)
		}
	}
	return median(durations[true]), median(durations[false]), nil
}

// register stores or removes the hooks, and waits until the API server acts on that.
func (d *doors) register(ctx context.Context, hooks []client.Object, wanted bool) (err error) {
	for _, hook := range hooks {
		if wanted {
			hook.SetResourceVersion("")
			err = client.IgnoreAlreadyExists(d.Admin.Client.Create(ctx, hook))
		} else {
			err = client.IgnoreNotFound(d.Admin.Client.Delete(ctx, hook))
		}
		if err != nil {
			return err
		}
	}
	return cluster.Wait(ctx, func() error {
		marked := &corev1.ConfigMap{Namespace: "team-a", Name: "probe"}
		if err := d.Admin.Client.Create(ctx, marked, cluster.AsPulumi, client.DryRunAll); err != nil {
			return err
		}
		mutating := marked.Labels["pulwark.dev/managed"] == "true"
		mislabelled := sample.ConfigMap("probe", "metadata: {labels: {pulwark.dev/protect: maybe}}")
		validating := d.Admin.In("team-a").Apply(mislabelled, client.DryRunAll).RefusedBy("protect-label") == nil
		if mutating != wanted || validating != wanted {
			return fmt.Errorf("want the hooks in force to be %t, but mutating is %t and validating is %t", wanted, mutating, validating)
		}
		return nil
	})
}

// writes are of the kind that never reaches the webhook: their cost is the hooks' match conditions.
func (d *doors) writes(ctx context.Context) error {
	configMaps := d.Admin.Clientset.CoreV1().ConfigMaps("shop")
	cycle := func() error {
		settings := &corev1.ConfigMap{GenerateName: "settings-", Labels: map[string]string{"app": "shop"}}
		settings, err := configMaps.Create(ctx, settings, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		settings.Data = map[string]string{"greeting": "hello"}
		if _, err := configMaps.Update(ctx, settings, metav1.UpdateOptions{}); err != nil {
			return err
		}
		return configMaps.Delete(ctx, settings.Name, metav1.DeleteOptions{})
	}
	with, without, err := d.withAndWithout(ctx, 3*d.rounds, func() (time.Duration, error) { return medianTime(150, cycle) })
	if err == nil {
		d.reportRatio("A ConfigMap's create, update and delete, not by Pulumi, against no hooks", with, without, 1.1)
	}
	return err
}

// appResources are five auto-named objects. No pod or volume ever comes, so Pulumi must not wait for one.
const appResources = `
  settings%[1]d:
    type: kubernetes:core/v1:ConfigMap
    properties: {metadata: {namespace: %[2]s}, data: {greeting: hello}}
  account%[1]d:
    type: kubernetes:core/v1:ServiceAccount
    properties: {metadata: {namespace: %[2]s}}
  data%[1]d:
    type: kubernetes:core/v1:PersistentVolumeClaim
    properties:
      metadata: {namespace: %[2]s, annotations: {pulumi.com/skipAwait: "true"}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: %[2]s-%[1]d}
  service%[1]d:
    type: kubernetes:core/v1:Service
    properties:
      metadata: {namespace: %[2]s, annotations: {pulumi.com/skipAwait: "true"}}
      spec: {selector: {app: app%[1]d}, ports: [{port: 80}]}
  app%[1]d:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {namespace: %[2]s, annotations: {pulumi.com/skipAwait: "true"}}
      spec:
        replicas: 0
        selector: {matchLabels: {app: app%[1]d}}
        template:
          metadata: {labels: {app: app%[1]d}}
          spec: {containers: [{name: app, image: app}]}`

func (d *doors) pulumiUp(ctx context.Context) error {
	const apps, objectsEach = 40, 5
	with, without, err := d.withAndWithout(ctx, d.rounds, func() (time.Duration, error) {
		namespace := cluster.UniqueName("up")
		var resources strings.Builder
		for i := range apps {
			fmt.Fprintf(&resources, appResources, i, namespace)
		}
		if err := d.createNamespaces(namespace); err != nil {
			return 0, err
		}
		project, err := d.Admin.NewProject(ctx, "resources:"+resources.String())
		if err != nil {
			return 0, err
		}
		return medianTime(1, func() error { return project.Run("up", "--yes").Err() })
	})
	if err == nil {
		d.reportRatio(fmt.Sprintf("`pulumi up` of %d objects, with its preview, against no hooks", apps*objectsEach), with, without, 1.05)
	}
	return err
}
