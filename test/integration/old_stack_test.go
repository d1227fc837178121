package integration

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// recorded is the object of a request that a real API server sent, less what that server gave it.
func recorded(t *testing.T, name string, changes ...string) string {
	t.Helper()
	var review struct {
		Request struct{ Object json.RawMessage }
	}
	cluster.Must(t, json.Unmarshal([]byte(readFile(t, "testdata/"+name+".json")), &review))
	const unstored = `metadata: {uid: null, resourceVersion: null, generation: null, managedFields: null, ownerReferences: null,
  creationTimestamp: null, deletionTimestamp: null, deletionGracePeriodSeconds: null}`
	return sample.Merge(sample.Merge(string(review.Request.Object), unstored), changes...)
}

// put replaces a whole Stack, as the operator does to change its finalizers.
func put(t *testing.T, user *cluster.User, manifest string) cluster.Result {
	t.Helper()
	objects, err := cluster.Objects(manifest)
	cluster.Must(t, err)
	object := objects[0]
	object.SetResourceVersion(user.Get(t, "stacks.pulumi.com/"+object.GetName()).GetResourceVersion())
	return user.Do("put\n"+manifest, func(ctx context.Context) error { return user.Client.Update(ctx, object) })
}

func TestAStackFromBeforePulwarkIsFoundRunsAndIsRepairedButCannotGetWorse(t *testing.T) {
	t.Parallel()
	const (
		shop   = "stacks.pulumi.com/shop"
		faults = `spec: {envRefs: {
  PULUMI_ACCESS_TOKEN: {type: Literal, secret: null, literal: {value: pasted-by-mistake}},
  AWS_ACCESS_KEY_ID: {secret: {namespace: finance}}}}`
		inheritedFault = "spec: {env: [{name: AWS_REGION, value: eu-west-1}, {name: PULUMI_ACCESS_TOKEN, value: pasted-by-mistake}]}"
		otherFault     = "spec: {env: [{name: AWS_REGION, value: eu-west-1}, {name: PULUMI_ACCESS_TOKEN, value: pasted-just-now}]}"
	)
	c := cluster.New(t, cluster.Options{})
	admin, operator := c.Admin.In("team-a"), c.Operator.In("team-a")
	admin.Apply(sample.Join(sample.Object("v1", "Namespace", "team-a"), recorded(t, "stack-create", faults))).OK(t)

	admin.Pulwark("audit").Exits(t, 1).Says(t, "team-a/shop", "plaintext-secret", "cross-namespace-ref").Omits(t, "pasted-by-mistake")
	c.MustInstall(t, cluster.Release{})

	put(t, operator, recorded(t, "stack-operator-adds-finalizer", faults)).Warned(t, "cross-namespace-ref", "plaintext-secret")
	owner := sample.Owner(admin.OwnedBy(t, shop))
	operator.Apply(recorded(t, "workspace-operator-creates", inheritedFault)).Refused(t, "plaintext-secret")
	operator.Apply(recorded(t, "workspace-operator-creates", owner, otherFault)).Refused(t, "plaintext-secret")
	operator.Apply(recorded(t, "workspace-operator-creates", owner, inheritedFault)).OK(t)
	operator.Apply(sample.Update("shop", owner, "spec: {stackName: acme/shop/prod}")).OK(t)

	admin.Patch(shop, "spec: {envRefs: {PULUMI_ACCESS_TOKEN: {literal: {value: pasted-just-now}}}}").Refused(t, "plaintext-secret")
	admin.Patch(shop, "spec: {envRefs: {HOME: {type: Env, env: {name: HOME}}}}").Refused(t, "secret-ref")

	const repair = "spec: {envRefs: {AWS_ACCESS_KEY_ID: {secret: {namespace: null}}}}"
	admin.Patch(shop, repair).Warned(t, "plaintext-secret")

	admin.Delete(shop).OK(t)
	put(t, operator, recorded(t, "stack-operator-removes-finalizer", faults, repair)).OK(t)
	admin.AwaitGone(t, shop)
	if c.HasControllers() {
		admin.AwaitGone(t, "workspaces.auto.pulumi.com/shop")
	}
}
