package e2e

import (
	"testing"

	"github.com/pulwark/pulwark/test/sample"
)

const pulumiProtect = "options: {protect: true}"

func TestALabelledObjectSurvivesEveryWayPastPulumisOwnProtect(t *testing.T) {
	_, admin := shared.Enter(t)
	const orders = "persistentvolumeclaims/orders"
	app := deploy(t, admin, declare("orders", sample.Claim("orders", sample.Protected, slowClass), pulumiProtect))
	uid := admin.Get(t, orders).GetUID()
	survived := func(what string) {
		t.Helper()
		admin.Intact(t, orders)
		if admin.Get(t, orders).GetUID() != uid {
			t.Fatal("the claim was replaced by " + what)
		}
	}

	app.edit(t, declare("orders", sample.Claim("orders", sample.Protected, fastClass), pulumiProtect))
	app.Up("--ignore-protect").Refused(t, "protected-delete")
	survived("--ignore-protect")

	app.edit(t, declare("orders", sample.Claim("orders", fastClass)))
	app.Up().Refused(t, "protected-delete")
	survived("an update that also unprotects it")

	admin.Kubectl("delete", "pvc", "orders").Refused(t, "protected-delete")
	survived("kubectl")

	app.Run("state", "unprotect", "--all", "--yes").OK(t)
	refusal := app.Run("destroy", "--yes", "--skip-preview").Refused(t, "protected-delete")
	survived("pulumi destroy")

	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	app.Up().OK(t)
	admin.Kubectl("get", orders).OK(t).Says(t, "fast")
}

func TestAProgramCannotLiftTheLabelOnItsOwn(t *testing.T) {
	_, admin := shared.Enter(t)
	app := deploy(t, admin, declare("orders", sample.Claim("orders", sample.Protected)))

	app.edit(t, declare("orders", sample.Claim("orders")))
	app.Run("preview").Refused(t, "protect-label")
	refusal := app.Up().Refused(t, "protect-label")

	admin.Shell(refusal.PrintedCommand(t)).OK(t)
	app.Up().OK(t)
}
