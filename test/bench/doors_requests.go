package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// alone sends reviews to a hook on one connection, in turns.
func (d *doors) alone(ctx context.Context, hook string, reviews ...review) ([]tally, error) {
	s, tallies := d.pulwark(hook), make([]tally, len(reviews))
	for _, r := range reviews {
		if err := warmUp(ctx, s, r, 1, d.duration); err != nil {
			return nil, err
		}
	}
	for range d.rounds {
		for i, r := range reviews {
			if err := tallies[i].load(ctx, s, r, 1, d.duration); err != nil {
				return nil, err
			}
		}
	}
	return tallies, nil
}

func percentiles(t *tally) string { return "p50 " + withUnit(t.p50()) + ", p99 " + withUnit(t.p99()) }

func (d *doors) latency(ctx context.Context) error {
	tallies, err := d.alone(ctx, "validate", stackCreate())
	if err != nil {
		return err
	}
	d.report("An unarmed Stack's create", percentiles(&tallies[0]), judged(tallies[0].p99() < time.Millisecond, "p99 under 1 ms"))
	return nil
}

func (d *doors) mutation(ctx context.Context) error {
	program := programCreate(500)
	program.body, program.patched = edit(program.body, `"fieldManager":"kubectl-client-side-apply"`, `"fieldManager":"pulumi-kubernetes"`), true
	tallies, err := d.alone(ctx, "mutate", statefulSetCreate(), program)
	if err != nil {
		return err
	}
	d.report("Marking a StatefulSet that Pulumi creates", percentiles(&tallies[0]), "")
	d.report("Marking a Program of 500 resources", percentiles(&tallies[1]), "")
	return nil
}

func (d *doors) size(ctx context.Context) error {
	for _, subject := range []struct {
		what  string
		small int
		build func(int) review
	}{
		{"A Stack's create, %s variables against %s", 100, stackWithVariables},
		{"A Program's create, %s resources against %s", 50, programCreate},
		{"A Program's update, %s resources against %s", 500, programUpdate},
	} {
		large := 10 * subject.small
		tallies, err := d.alone(ctx, "validate", subject.build(large), subject.build(subject.small))
		if err != nil {
			return err
		}
		d.reportRatio(fmt.Sprintf(subject.what, whole(float64(large)), whole(float64(subject.small))), tallies[0].p50(), tallies[1].p50(), 12)
	}
	return nil
}

func (d *doors) reportRatio(what string, measured, base time.Duration, most float64) {
	d.report(what, fmt.Sprintf("%s against %s: %s", withUnit(measured), withUnit(base), times(ratio(measured, base))),
		judged(ratio(measured, base) <= most, fmt.Sprintf("at most %g×", most)))
}

// reload times a Policy from the start of its apply, which Pulwark also judges, to the first verdict of its rules.
func (d *doors) reload(ctx context.Context) error {
	for _, policy := range []struct {
		what  string
		rules int
	}{{"one rule", 1}, {"200 rules", 200}} {
		var durations []time.Duration
		for range d.rounds {
			took, err := d.reloadOnce(ctx, policy.rules)
			if err != nil {
				return err
			}
			durations = append(durations, took)
		}
		d.report("A Policy of "+policy.what+", from its apply to its first verdict", withUnit(median(durations)), "")
	}
	return nil
}

func (d *doors) reloadOnce(ctx context.Context, rules int) (time.Duration, error) {
	const module = "package acme.rule%[1]d\n\ndeny contains \"refused\" if input.review.object.spec.config[\"shop:replicas\"] == \"%[1]d\"\n"
	const firstRule = 3 // the recording's number of replicas, so this one refuses it
	modules := map[string]string{}
	for i := firstRule; i < firstRule+rules; i++ {
		modules[fmt.Sprintf("rule%d.rego", i)] = fmt.Sprintf(module, i)
	}
	policy := sample.Policy("team-a", "spec: {modules: "+toJSON(modules)+"}")
	awaitVerdict := func(deniedBy string) error {
		r := stackCreate()
		r.deniedBy = deniedBy
		return poll(ctx, func() error {
			_, err := d.pulwark("validate").ask(ctx, r)
			return err
		})
	}

	began := time.Now()
	if err := d.Admin.Apply(policy).Cause; err != nil {
		return 0, err
	}
	if err := awaitVerdict(fmt.Sprint("rule", firstRule)); err != nil {
		return 0, err
	}
	took := time.Since(began)
	if err := d.Admin.Delete("policies.pulwark.dev/team-a").Err(); err != nil {
		return 0, err
	}
	return took, awaitVerdict("")
}

func (d *doors) start(ctx context.Context) error {
	took, err := d.timeToReady(ctx)
	if err == nil {
		d.report("Start-up, to ready and a first verdict on a Stack", withUnit(took), "")
	}
	return err
}

// timeToReady replaces the replica once a round. It waits for a verdict too, since a cache may load on first use.
func (d *doors) timeToReady(ctx context.Context) (time.Duration, error) {
	var durations []time.Duration
	for range d.rounds {
		d.webhook.Kill()
		replica, err := d.webhook.Launch(ctx)
		if err != nil {
			return 0, err
		}
		began := time.Now()
		if err := poll(ctx, func() error { return probe(ctx, "http://"+replica.HealthAddress+"/readyz") }); err != nil {
			return 0, err
		}
		if err := poll(ctx, func() error {
			_, err := d.pulwark("validate").ask(ctx, stackCreate())
			return err
		}); err != nil {
			return 0, err
		}
		durations = append(durations, time.Since(began))
	}
	return median(durations), d.webhook.AwaitServing(ctx)
}

// namespaceDelete goes through the API server, as the rule reads its facts live.
func (d *doors) namespaceDelete(ctx context.Context) error {
	const claims = 100
	empty, full := cluster.UniqueName("empty"), cluster.UniqueName("full")
	if err := d.createNamespaces(empty, full); err != nil {
		return err
	}
	if err := d.createBoundClaims(ctx, full, claims); err != nil {
		return err
	}
	allowed, err := d.timeNamespaceDelete(empty, "")
	if err != nil {
		return err
	}
	refused, err := d.timeNamespaceDelete(full, "cascade-delete")
	if err != nil {
		return err
	}
	d.report("Deleting an empty Namespace, through the API server", withUnit(allowed), "")
	d.report(fmt.Sprintf("Refusing to delete a Namespace with %d Bound claims", claims), withUnit(refused), "")
	return nil
}

func (d *doors) timeNamespaceDelete(name, deniedBy string) (time.Duration, error) {
	return medianTime(10*d.rounds, func() error {
		result := d.Admin.Delete("namespaces/"+name, client.DryRunAll)
		if deniedBy == "" {
			return result.Err()
		}
		return result.RefusedBy(deniedBy)
	})
}

func (d *doors) createBoundClaims(ctx context.Context, namespace string, count int) error {
	const volume = `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, claimRef: {namespace: %[1]s, name: %[2]s},
  csi: {driver: disk.example.com, volumeHandle: %[2]s}}`
	var volumes, claims []string
	for i := range count {
		name := fmt.Sprint(namespace, "-data", i)
		volumes = append(volumes, sample.Object("v1", "PersistentVolume", name, fmt.Sprintf(volume, namespace, name)))
		claims = append(claims, sample.Claim(name, "spec: {volumeName: "+name+"}"))
	}
	if err := d.Admin.Apply(sample.Join(volumes...)).Cause; err != nil {
		return err
	}
	if err := d.Admin.In(namespace).Apply(sample.Join(claims...), cluster.AsPulumi).Cause; err != nil {
		return err
	}
	return cluster.Wait(ctx, func() error {
		list, err := d.Admin.Clientset.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, claim := range list.Items {
			if claim.Status.Phase != corev1.ClaimBound {
				return fmt.Errorf("claim %s is %s", claim.Name, claim.Status.Phase)
			}
		}
		return nil
	})
}
