// Package cluster runs Pulwark on a real control plane, on loopback, for tests, the demo and the sandbox.
//
// It starts etcd, kube-apiserver and kube-controller-manager, installs the chart with Helm, and plays
// the kubelet: the stored Deployment's own arguments run as processes, under the chart's service
// account, behind the chart's Service. The program is bin/pulwark (make build), or $PULWARK_BIN.
//
//	c := cluster.New(t, cluster.Options{})
//	webhook := c.MustInstall(t, cluster.Release{Values: "profile: restricted"})
//	admin := c.Admin.In(c.Namespace(t))
//
//	admin.Apply(armedStack).OK(t)
//	refusal := admin.Kubectl("delete", "stack", "api").Refused(t, "stack-destroy")
//	admin.Shell(refusal.PrintedCommand(t)).OK(t)
//	admin.Kubectl("delete", "stack", "api").OK(t)
//
//	project := admin.Pulumi(t, program)
//	project.Run("up", "--yes").OK(t)
//
//	webhook.Replicas()[0].Kill()
//
// Tests that change nothing outside their own namespace use a [Shared] cluster. To install the
// chart by another route, set webhook.port to a [FreePort] and then call [Cluster.RunWebhook].
// No pod ever runs, so nothing may wait for one: no helm --wait, and skipAwait under Pulumi.
//
// OPERATOR_CRDS names a folder of CRDs, absolute or from the top of the checkout, to install in place
// of the minimal ones here. No process or file outlives the program, even one that is killed.
package cluster
