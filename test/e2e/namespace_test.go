package e2e

import (
	"fmt"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// bareNamespace has only a name, so the API server records no field manager for it.
func bareNamespace(name string) string {
	return fmt.Sprintf("  home: {type: 'kubernetes:core/v1:Namespace', properties: {metadata: {name: %s}}}\n", name)
}

func TestANamespaceWithAPulumiWorkloadsDataIsNotDeleted(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	c.NeedsControllers(t)
	deployDatabase := func(namespace string) app {
		admin := c.Admin.In(namespace)
		app := deploy(t, admin, bareNamespace(namespace), declare("db", sample.StatefulSet("db", sample.In("'${home.metadata.name}'"))))
		admin.Bind(t, "data-db-0")
		return app
	}
	before := deployDatabase("before")
	c.MustInstall(t, cluster.Release{})

	for name, app := range map[string]app{"before": before, "after": deployDatabase("after")} {
		namespace := "namespaces/" + name
		c.Admin.Delete(namespace).Refused(t, "cascade-delete").Says(t, "data-db-0")

		// Pulumi deletes the StatefulSet first, which keeps its claim, and then the Namespace.
		refusal := app.Run("destroy", "--yes", "--skip-preview").Refused(t, "cascade-delete")
		c.Admin.In(name).Intact(t, namespace, "persistentvolumeclaims/data-db-0")

		c.Admin.Shell(refusal.PrintedCommand(t)).OK(t)
		app.Run("destroy", "--yes", "--skip-preview").OK(t)
		c.Admin.AwaitGone(t, namespace)
	}
}

func TestADisposableNamespaceIsDestroyedWithItsData(t *testing.T) {
	_, admin := shared.Enter(t)
	home, inHome := admin.In(cluster.UniqueName("review")), sample.In("'${home.metadata.name}'")
	app := deploy(t, admin,
		declare("home", sample.Object("v1", "Namespace", home.Namespace, sample.Disposable)),
		declare("cache", sample.Claim("cache", inHome)),
		declare("db", sample.StatefulSet("db", inHome)))
	home.Bind(t, "cache")
	home.Bind(t, "data-db-0")

	app.Run("destroy", "--yes").OK(t)
	admin.AwaitGone(t, "namespaces/"+home.Namespace)
}
