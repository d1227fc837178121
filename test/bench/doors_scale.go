package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pulwark/pulwark/test/cluster"
)

const fewObjects, teams = 10, 100

const storedStack = `
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: app%[1]d
  namespace: %[2]s
spec:
  stack: acme/app%[1]d/prod
  projectRepo: https://git.example.com/acme/app%[1]d
  branch: main
  serviceAccountName: deployer
  config:
    aws:region: eu-west-1
    app:replicas: "3"
  envRefs:
    AWS_REGION: {type: Literal, literal: {value: eu-west-1}}
    AWS_ACCESS_KEY_ID: {type: Secret, secret: {name: aws, key: id}}
    AWS_SECRET_ACCESS_KEY: {type: Secret, secret: {name: aws, key: secret}}
    PULUMI_ACCESS_TOKEN: {type: Secret, secret: {name: pulumi, key: token}}
  secretsRef:
    dbPassword: {type: Secret, secret: {name: db, key: password}}
  workspaceTemplate:
    spec:
      image: pulumi/pulumi:3.202.0-nonroot
`

// The claim waits for a volume by name, which keeps the volume controller quiet.
const storedClaim = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data%[1]d, namespace: %[2]s, labels: {pulwark.dev/managed: "true"}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: data%[1]d}
`

func teamOf(object int) string { return fmt.Sprint("team", object%teams) }

// An estate's figures are those of a fresh replica in a cluster of some size.
type estate struct {
	ready, create, namespaceDelete, audit time.Duration
	memory                                memory
}

func (d *doors) scale(ctx context.Context) error {
	// What the other parts left would count towards the ten.
	if len(d.rows) > 0 {
		fresh, err := startRig(ctx, d.options, "")
		if err != nil {
			return err
		}
		d.Stop()
		d.rig = fresh
	}
	names := make([]string, teams)
	for i := range names {
		names[i] = teamOf(i)
	}
	if err := d.createNamespaces(names...); err != nil {
		return err
	}
	few, err := d.grow(ctx, 0, fewObjects)
	if err != nil {
		return err
	}
	many, err := d.grow(ctx, fewObjects, d.objects)
	if err != nil {
		return err
	}
	count := whole(float64(d.objects))
	with := fmt.Sprintf("With %[1]s Stacks and %[1]s claims: ", count)
	d.report(with+"memory", fmt.Sprintf("%s MB, %s MB at its peak", whole(many.memory.resident), whole(many.memory.peak)),
		judged(many.memory.peak < 200, "under 200 MB"))
	d.report(with+"start-up", withUnit(many.ready), judged(many.ready <= 5*time.Second, "at most 5 s"))
	d.reportRatio(with+"a Stack's create, against ten of each", many.create, few.create, 1.2)
	d.reportRatio(with+"deleting an empty Namespace, against ten of each", many.namespaceDelete, few.namespaceDelete, 1.2)
	d.report("`audit` of ten Stacks and ten claims", withUnit(few.audit), "")
	d.report(fmt.Sprintf("`audit` of %[1]s Stacks and %[1]s claims", count), withUnit(many.audit), "")
	return nil
}

// grow adds the Stacks and claims of some numbers, and measures.
func (d *doors) grow(ctx context.Context, from, to int) (e estate, err error) {
	if err = d.store(from, to); err != nil {
		return e, err
	}
	if e.ready, err = d.timeToReady(ctx); err != nil {
		return e, err
	}
	tallies, err := d.alone(ctx, "validate", stackCreate())
	if err != nil {
		return e, err
	}
	e.create = tallies[0].p50()
	if e.namespaceDelete, err = d.timeNamespaceDelete("team-a", ""); err != nil {
		return e, err
	}
	if e.audit, err = d.timed(func() error { return d.Admin.Pulwark("audit").Err() }); err != nil {
		return e, err
	}
	e.memory, err = memoryOf(d.pulwark("validate").PID())
	return e, err
}

// store writes past the webhook, which is only quicker.
func (d *doors) store(from, to int) error {
	const writers = 8
	user, err := d.Impersonate("loader", "system:masters", "pulwark:break-glass")
	if err != nil {
		return err
	}
	var all sync.WaitGroup
	problems := make([]error, writers)
	for writer := range writers {
		all.Go(func() {
			for i := from + writer; i < to && problems[writer] == nil; i += writers {
				problems[writer] = user.Apply(fmt.Sprintf(storedStack+"---"+storedClaim, i, teamOf(i)), cluster.AsPulumi).Cause
			}
		})
	}
	all.Wait()
	return errors.Join(problems...)
}
