package protect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulwark/pulwark/internal/api/v1alpha1"
	"github.com/pulwark/pulwark/internal/preview"
	"github.com/pulwark/pulwark/webhook/protect"
)

// stored spells a resource of the stack shop/prod, whose object's uid is its name.
func stored(token, name string, protected bool) string {
	return fmt.Sprintf(`{"urn": "urn:pulumi:prod::shop::%s::%s", "id": "shop/%[2]s", "protect": %t, "outputs": {"metadata": {"uid": %[2]q}}}`,
		token, name, protected)
}

const configMap = "kubernetes:core/v1:ConfigMap"

func live(name, label, stack string) metav1.ObjectMeta {
	object := metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}
	if label != "" {
		object.Labels = map[string]string{v1alpha1.ProtectLabel: label}
	}
	if stack != "" {
		object.Annotations = map[string]string{v1alpha1.ProtectedByAnnotation: stack}
	}
	return object
}

type bench struct {
	protect.Protector

	cluster *cluster
	lines   []string
}

func newBench(t *testing.T, resources []string, objects ...metav1.ObjectMeta) *bench {
	t.Helper()
	b := &bench{cluster: &cluster{configMaps: objects}}
	state, err := preview.ReadState(strings.NewReader(`{"version": 3, "deployment": {"resources": [` + strings.Join(resources, ",") + `]}}`))
	if err != nil {
		t.Fatal(err)
	}
	b.Client, b.State = b.cluster, state
	b.Report = func(result protect.Result) {
		b.lines = append(b.lines, string(result.Outcome)+" "+result.Subject[strings.LastIndexAny(result.Subject, "/:")+1:])
	}
	return b
}

func want(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheVeryObjectsThatTheStateProtectsAreLabelled(t *testing.T) {
	resources := []string{stored(configMap, "plain", false), stored("aws:s3/bucket:Bucket", "logs", true)}
	for _, name := range []string{"forbidden", "settings", "own", "scratch", "remade", "gone"} {
		resources = append(resources, stored(configMap, name, true))
	}
	resources = append(resources, stored("kubernetes:helm.sh/v3:Release", "web", true), stored("kubernetes:acme.io/v1:Ledger", "main", true))
	remade := live("remade", "", "")
	remade.UID = "another"
	objects := []metav1.ObjectMeta{
		live("plain", "", ""), live("forbidden", "", ""), live("settings", "", ""), live("own", "true", ""), live("scratch", "false", ""), remade,
	}

	b := newBench(t, resources, objects...)
	if err := b.Label(t.Context()); err != nil {
		t.Fatal(err)
	}
	want(t, b.lines, "failed forbidden", "labelled settings", "unchanged own", "skipped scratch", "not found remade", "not found gone", "skipped web", "not found main")
	want(t, b.cluster.writes, `{"metadata":{"annotations":{"pulwark.dev/protected-by":"shop/prod"},"labels":{"pulwark.dev/protect":"true"},"uid":"settings"}}`)

	b = newBench(t, resources, objects...)
	b.DryRun = true
	if err := b.Label(t.Context()); err != nil || !slices.Contains(b.lines, "labelled settings") || b.cluster.writes != nil {
		t.Errorf("a dry run reported %q, wrote %q and returned %v", b.lines, b.cluster.writes, err)
	}
}

func TestPruneLiftsThisStacksLabelsByAnExceptionThatItWithdraws(t *testing.T) {
	b := newBench(t, []string{stored(configMap, "kept", true), stored(configMap, "freed", false), stored(configMap, "theirs", false)},
		live("kept", "true", "shop/prod"), live("freed", "true", "shop/prod"), live("left", "true", "shop/prod"),
		live("theirs", "true", ""), live("neighbours", "true", "shop/dev"))
	if err := b.Prune(t.Context(), b.cluster); err != nil {
		t.Fatal(err)
	}
	const lift = `{"metadata":{"annotations":{"pulwark.dev/protected-by":null},"labels":{"pulwark.dev/protect":null},"uid":%q}}`
	want(t, b.lines, "lifted freed", "lifted left")
	want(t, b.cluster.writes, "except [ConfigMap shop/freed ConfigMap shop/left] [protect-label]", fmt.Sprintf(lift, "freed"), fmt.Sprintf(lift, "left"), "withdraw")
}

func TestAnEmptyStatePrunesNothing(t *testing.T) {
	b := newBench(t, nil, live("kept", "true", "shop/prod"))
	if err := b.Prune(t.Context(), b.cluster); err == nil || b.cluster.writes != nil {
		t.Errorf("wrote %q and returned %v", b.cluster.writes, err)
	}
}
