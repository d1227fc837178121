package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

const pinImages = `# METADATA
# custom:
#   match: [{resources: [deployments.apps], operations: [CREATE, UPDATE]}]
package acme.pin_images

deny contains sprintf("image %s has no tag", [container.image]) if {
	some container in input.review.object.spec.template.spec.containers
	not contains(container.image, ":")
}
`

const addTeam = `# METADATA
# custom:
#   match: [{resources: [configmaps], operations: [CREATE, UPDATE]}]
package acme.add_team

patch contains {"op": "add", "path": "/metadata/annotations/team", "value": "storefront"} if {
	not input.review.object.metadata.annotations.team
}
`

func TestAUsersRuleFailsAPreviewAndItsWarningShowsInEvents(t *testing.T) {
	c, admin := shared.Enter(t)
	policy := sample.Policy(admin.Namespace, sample.Module("pin_images.rego", pinImages))
	c.Enforce(t, policy)
	project := admin.Pulumi(t, programIn(admin.Namespace, declare("web", sample.Deployment("web"))))

	project.Run("preview").Refused(t, "pin-images").Says(t, "image app has no tag")

	c.Enforce(t, sample.Merge(policy, "spec: {rules: {pin-images: {mode: warn}}}"))
	project.Run("up", "--yes").OK(t)
	cluster.Eventually(t, func() error {
		if events := admin.Kubectl("get", "events").OK(t).Stdout; !strings.Contains(events, "image app has no tag") {
			return errors.New("no Event holds the warning:\n" + events)
		}
		return nil
	})
}

func TestAUsersPatchLandsOnceAndLeavesATerminatingObjectAlone(t *testing.T) {
	c, admin := shared.Enter(t)
	team := func(name string) string { return admin.Get(t, name).GetAnnotations()["team"] }
	admin.Apply(sample.ConfigMap("leaving", "metadata: {annotations: {note: old}, finalizers: [example.com/hold]}"), cluster.AsPulumi).OK(t)
	admin.Delete("configmaps/leaving").OK(t)
	c.Enforce(t, sample.Policy(admin.Namespace, sample.Module("add_team.rego", addTeam)))

	app := deploy(t, admin, declare("settings", sample.ConfigMap("settings")))
	if got := team("configmaps/settings"); got != "storefront" {
		t.Errorf("want the patched annotation, got %q", got)
	}
	app.Run("up", "--yes", "--refresh", "--expect-no-changes").OK(t)

	admin.Patch("configmaps/leaving", "metadata: {annotations: {note: new}}", cluster.AsPulumi).OK(t)
	if got := team("configmaps/leaving"); got != "" {
		t.Errorf("a terminating object was patched with %q", got)
	}
}
