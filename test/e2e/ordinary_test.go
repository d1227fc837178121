package e2e

import (
	"fmt"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

func TestRotationAndOtherEverydayReplacementsPass(t *testing.T) {
	_, admin := shared.Enter(t)
	version := func(v int) []string {
		data := fmt.Sprintf("{key: v%d}", v)
		job := fmt.Sprintf("spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: 'app:%d'}]}}}", v)
		return []string{
			declare("password", sample.Object("v1", "Secret", "password", autoNamed, "stringData: "+data)),
			declare("token", sample.Object("v1", "Secret", "token", "stringData: "+data)),
			declare("settings", sample.ConfigMap("settings", autoNamed, "data: "+data)),
			declare("flags", sample.ConfigMap("flags", "data: "+data)),
			declare("migrate", sample.Object("batch/v1", "Job", "migrate", autoNamed, job)),
			declare("web", sample.Deployment("web", `spec: {template: {spec: {volumes: [
				{name: password, secret: {secretName: '${password.metadata.name}'}},
				{name: settings, configMap: {name: '${settings.metadata.name}'}}]}}}`)),
		}
	}
	app := deploy(t, admin, version(1)...)

	app.edit(t, version(2)...)
	app.Run("up", "--yes").OK(t).Says(t, "5 replaced")
}

func TestOurMarksCauseNoDrift(t *testing.T) {
	_, admin := shared.Enter(t)
	app := deploy(t, admin,
		bareNamespace(cluster.UniqueName("bare")),
		declare("settings", sample.ConfigMap("settings")),
		declare("data", sample.Claim("data")),
		declare("web", sample.Deployment("web")))
	for _, name := range []string{"configmaps/settings", "persistentvolumeclaims/data", "deployments.apps/web"} {
		if labels := admin.Get(t, name).GetLabels(); labels["pulwark.dev/managed"] != "true" {
			t.Errorf("%s is not marked as managed: %v", name, labels)
		}
	}

	app.Run("preview", "--refresh", "--expect-no-changes").OK(t)
}

func TestClaimsAreResizedPatchedAndDeletedWhereNoDataIsLost(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.Object("storage.k8s.io/v1", "StorageClass", admin.Namespace, "{provisioner: disk.example.com, allowVolumeExpansion: true}")).OK(t)
	growing := "spec: {storageClassName: " + admin.Namespace + "}"
	admin.Apply(sample.Claim("theirs")).OK(t)
	app := deploy(t, admin,
		declare("data", sample.Claim("data", growing)),
		declare("pending", sample.Claim("pending", slowClass)),
		declare("db", sample.StatefulSet("db")))
	for _, claim := range []string{"data", "theirs", "data-db-0"} {
		admin.Bind(t, claim)
	}
	resized := declare("data", sample.Claim("data", growing, "spec: {resources: {requests: {storage: 2Gi}}}"))
	patch := func(claim string) string {
		return declare("patch-"+claim, sample.Object("v1", "PersistentVolumeClaim", claim, "metadata: {labels: {backup: daily}}"),
			"type: kubernetes:core/v1:PersistentVolumeClaimPatch")
	}

	app.edit(t, resized, patch("theirs"), patch("data"))
	app.Run("up", "--yes").OK(t)
	admin.AwaitGone(t, "persistentvolumeclaims/pending")
	admin.AwaitGone(t, "statefulsets.apps/db")
	admin.Kubectl("get", "pvc", "--selector=backup=daily", "--output=yaml").OK(t).Says(t, "name: theirs", "storage: 2Gi")

	app.edit(t, resized)
	app.Run("up", "--yes").OK(t)
	admin.Intact(t, "persistentvolumeclaims/data", "persistentvolumeclaims/theirs", "persistentvolumeclaims/data-db-0")
}
