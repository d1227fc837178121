package resilience

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

func TestOneStackPastTheLimitsHoldsUpNoOther(t *testing.T) {
	c, webhook := running(t)
	admin := c.Admin.In(c.Namespace(t))
	admin.Apply(stack("odd", "odd", "")).OK(t)
	admin.PatchStatus("stack/odd", "status: {outputs: {deep: "+strings.Repeat("[", 300)+strings.Repeat("]", 300)+"}}").OK(t)
	defer c.BreakGlass(t).In(admin.Namespace).Delete("stack/odd")

	cluster.Must(t, webhook.Roll(t.Context()))
	admin.Apply(stack("sound", "sound", "")).OK(t)
	cluster.Eventually(t, func() error {
		return admin.Apply(stack("twin", "sound", ""), client.DryRunAll).RefusedBy("duplicate-stack")
	})
	admin.Delete("namespaces/"+admin.Namespace).Refused(t).Says(t, "nested deeper than the limit")
	admin.Pulwark("audit", "-n", admin.Namespace).Exits(t, 2).Says(t, "/odd", "nested deeper than the limit")
}

// widgets defines a kind that the view role reads. With a second version, its conversion goes to a Service that does not exist.
const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: &schema {openAPIV3Schema: {type: object, properties: {spec: {x-kubernetes-preserve-unknown-fields: true}}}}}
  %[2]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
rules: [{apiGroups: [%[1]s], resources: [widgets], verbs: [get, list, watch]}]
`

const unconvertible = `- {name: v2, served: true, storage: false, schema: *schema}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: absent}}}`

// defineWidgets returns the group of a new kind, with some instances stored, once Pulwark may read it.
func defineWidgets(t *testing.T, c *cluster.Cluster, admin *cluster.User, count int, spec string) string {
	t.Helper()
	c.NeedsControllers(t)
	group := cluster.UniqueName("acme") + ".example.com"
	c.Admin.Apply(fmt.Sprintf(widgets, group, "")).OK(t)
	t.Cleanup(func() { c.BreakGlass(t).Delete("clusterroles/" + group) })
	for i := range count {
		widget := fmt.Sprintf(`{"apiVersion": "%s/v1", "kind": "Widget", "metadata": {"name": "w%d"}, "spec": %s}`, group, i, spec)
		cluster.Eventually(t, func() error { return admin.KubectlWith(widget, "create", "-f", "-").Err() })
	}
	cluster.Eventually(t, func() error { return c.Admin.Kubectl("auth", "can-i", asPulwark, "list", "widgets."+group).Err() })
	return group
}

func TestAListPastItsLimitRefusesTheRequestAndSparesTheReplica(t *testing.T) {
	c, _ := running(t)
	admin := c.Admin.In(c.Namespace(t))
	group := defineWidgets(t, c, admin, 3, "["+strings.Repeat("1,", 300_000)+"1]")
	crd := "customresourcedefinitions/widgets." + group

	c.Admin.Delete(crd).Refused(t, "cascade-delete").Says(t, "larger than the limit of 96 MiB")
	admin.Kubectl("delete", "widgets."+group, "w0").OK(t)
	c.Admin.Delete(crd).OK(t)
}

func TestAKindThatCannotBeListedKeepsNoReplicaFromStarting(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	webhook := c.MustInstall(t, cluster.Release{Values: "shutdownDelaySeconds: 0"})
	admin := c.Admin.In(c.Namespace(t))
	group := defineWidgets(t, c, admin, 1, "{}")
	c.Enforce(t, sample.Policy("widgets", sample.Module("widgets.rego", fmt.Sprintf(`# METADATA
# custom: {index: widgets.%s}
package acme.widgets
index contains input.review.object.metadata.name
warn contains "taken" if pulwark.lookup({"index": "widgets", "key": input.review.object.metadata.name})[0]`, group))))
	c.Admin.Apply(fmt.Sprintf(widgets, group, unconvertible)).OK(t)
	cluster.Eventually(t, func() error {
		return unless(admin.Kubectl("get", "widgets.v2."+group).Err() != nil, "the kind can still be listed")
	})

	cluster.Must(t, webhook.Roll(t.Context()))
	tryLeaky(c).Refused(t, "secret-ref")
}
