package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/sample"
)

const (
	slowClass = "spec: {storageClassName: slow}"
	fastClass = "spec: {storageClassName: fast}"
	mountData = "spec: {template: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: '${data.metadata.name}'}}]}}}"
)

func TestANewStorageClassOnAnAutoNamedClaimStopsBeforeAnythingChanges(t *testing.T) {
	_, admin := shared.Enter(t)
	web := declare("web", sample.Deployment("web", mountData))
	app := deploy(t, admin, declare("data", sample.Claim("data", autoNamed, slowClass)), web)
	claim := soleClaim(t, admin)
	admin.Bind(t, claim)
	before := admin.Get(t, "deployments.apps/web")

	app.edit(t, declare("data", sample.Claim("data", autoNamed, fastClass)), web)
	app.Run("preview").Refused(t, "protected-replace").Says(t, claim)
	refusal := app.Up().Refused(t, "protected-replace")

	if claims := admin.Claims(t); !slices.Equal(claims, []string{claim}) {
		t.Errorf("want only the claim %s, got %v", claim, claims)
	}
	if after := admin.Get(t, "deployments.apps/web"); after.GetGeneration() != before.GetGeneration() {
		t.Errorf("the Deployment changed to %v", after.Object["spec"])
	}

	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	app.Up().OK(t)
	admin.AwaitGone(t, "persistentvolumeclaims/"+claim)
}

func TestANewStorageClassOnANamedClaimLosesNothing(t *testing.T) {
	_, admin := shared.Enter(t)
	app := deploy(t, admin, declare("data", sample.Claim("data", slowClass)))
	admin.Bind(t, "data")
	uid := admin.Get(t, "persistentvolumeclaims/data").GetUID()

	app.edit(t, declare("data", sample.Claim("data", fastClass)))
	// The API server rejects this dry run itself, before any validating hook, as a change to an immutable field.
	app.Run("preview").Refused(t)
	refusal := app.Up().Refused(t, "protected-delete")
	admin.Intact(t, "persistentvolumeclaims/data")
	if admin.Get(t, "persistentvolumeclaims/data").GetUID() != uid {
		t.Fatal("the claim was replaced")
	}

	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	app.Up().OK(t)
	admin.Kubectl("get", "pvc", "data").OK(t).Says(t, "fast")
}

func TestAForcedReplacementOfANamedClaimFailsItsPreview(t *testing.T) {
	_, admin := shared.Enter(t)
	app := deploy(t, admin, declare("data", sample.Claim("data")))
	admin.Bind(t, "data")
	replace := []string{"preview", "--replace", "urn:pulumi:dev::app::kubernetes:core/v1:PersistentVolumeClaim::data"}

	refusal := app.Run(replace...).Refused(t, "protected-replace")
	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	app.Run(replace...).OK(t)
}

func TestAnImportIsNotTakenForAReplacement(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.Claim("data", sample.Protected)).OK(t)
	bound := "spec: {volumeMode: Filesystem, volumeName: " + admin.Bind(t, "data") + "}"

	imported := declare("data", sample.Claim("data", sample.Protected, bound), "options: {import: "+admin.Namespace+"/data}")
	admin.Pulumi(t, programIn(admin.Namespace, imported)).Run("up", "--yes").OK(t)
}

func TestAnAutoNamedStatefulSetIsNotReplacedByOneWithEmptyVolumes(t *testing.T) {
	c, admin := shared.Enter(t)
	c.NeedsControllers(t)
	app := deploy(t, admin, declare("db", sample.StatefulSet("db", autoNamed, "spec: {serviceName: old}")))
	claim := soleClaim(t, admin)
	admin.Bind(t, claim)
	set := "statefulsets.apps/" + strings.TrimSuffix(strings.TrimPrefix(claim, "data-"), "-0")

	app.edit(t, declare("db", sample.StatefulSet("db", autoNamed, "spec: {serviceName: new}")))
	app.Run("preview").Refused(t, "protected-replace")
	refusal := app.Up().Refused(t, "protected-replace")
	admin.Intact(t, set, "persistentvolumeclaims/"+soleClaim(t, admin))

	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	app.Up().OK(t)
	admin.AwaitGone(t, set)
}

func TestACustomResourceThatOwnsABoundClaimIsNotDeleted(t *testing.T) {
	_, admin := shared.Enter(t)
	admin.Apply(sample.CRD("db.example.com", "databases", "Database")).OK(t)
	admin.Kubectl("wait", "--for=condition=Established", "crd/databases.db.example.com").OK(t)
	// The YAML host has no type for a custom resource, so it comes in a ConfigGroup.
	const database = `  orders: {type: 'kubernetes:yaml/v2:ConfigGroup', properties: {objs: [{apiVersion: db.example.com/v1, kind: Database, metadata: {name: orders}}]}}` + "\n"
	settings := declare("settings", sample.ConfigMap("settings"))
	app := deploy(t, admin, settings, database)
	admin.Apply(sample.Claim("orders-1", sample.Owner(admin.OwnedBy(t, "databases.db.example.com/orders")))).OK(t)
	admin.Bind(t, "orders-1")

	app.edit(t, settings)
	refusal := app.Up().Refused(t, "protected-delete")
	admin.Intact(t, "databases.db.example.com/orders", "persistentvolumeclaims/orders-1")

	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	app.Up().OK(t)
	admin.AwaitGone(t, "databases.db.example.com/orders")
}
