package protect_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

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

func live(name, label, stack string) *corev1.ConfigMap {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}}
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

	lines  []string
	writes []string
}

func newBench(t *testing.T, resources []string, objects ...client.Object) *bench {
	t.Helper()
	b := &bench{}
	scheme := runtime.NewScheme()
	state, err := preview.ReadState(strings.NewReader(`{"version": 3, "deployment": {"resources": [` + strings.Join(resources, ",") + `]}}`))
	if err = errors.Join(err, corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	b.State = state
	b.Report = func(result protect.Result) {
		b.lines = append(b.lines, string(result.Outcome)+" "+result.Subject[strings.LastIndexAny(result.Subject, "/:")+1:])
	}
	b.Client = fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(scheme)).
		WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{
		Patch: func(_ context.Context, _ client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
			if object.GetName() == "forbidden" {
				return errors.New("forbidden")
			}
			data, err := patch.Data(object)
			b.writes = append(b.writes, string(data))
			return err
		},
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			spec := object.(*v1alpha1.Exception).Spec
			b.writes = append(b.writes, fmt.Sprint("except ", spec.Subjects, spec.Rules))
			object.SetUID("exception")
			return c.Create(ctx, object)
		},
		Delete: func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error {
			b.writes = append(b.writes, "withdraw")
			return nil
		},
	}).Build()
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
	objects := []client.Object{
		live("plain", "", ""), live("forbidden", "", ""), live("settings", "", ""), live("own", "true", ""), live("scratch", "false", ""), remade,
	}

	b := newBench(t, resources, objects...)
	if err := b.Label(t.Context()); err != nil {
		t.Fatal(err)
	}
	want(t, b.lines, "failed forbidden", "labelled settings", "unchanged own", "skipped scratch", "not found remade", "not found gone", "skipped web", "not found main")
	want(t, b.writes, `{"metadata":{"annotations":{"pulwark.dev/protected-by":"shop/prod"},"labels":{"pulwark.dev/protect":"true"},"uid":"settings"}}`)

	b = newBench(t, resources, objects...)
	b.DryRun = true
	if err := b.Label(t.Context()); err != nil || !slices.Contains(b.lines, "labelled settings") || b.writes != nil {
		t.Errorf("a dry run reported %q, wrote %q and returned %v", b.lines, b.writes, err)
	}
}

type onlyConfigMaps struct {
	discovery.ServerResourcesInterface
}

func (onlyConfigMaps) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	return []*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{{Kind: "ConfigMap", Verbs: []string{"list", "patch"}}}}}, nil
}

func TestPruneLiftsThisStacksLabelsByAnExceptionThatItWithdraws(t *testing.T) {
	b := newBench(t, []string{stored(configMap, "kept", true), stored(configMap, "freed", false), stored(configMap, "theirs", false)},
		live("kept", "true", "shop/prod"), live("freed", "true", "shop/prod"), live("left", "true", "shop/prod"),
		live("theirs", "true", ""), live("neighbours", "true", "shop/dev"))
	if err := b.Prune(t.Context(), onlyConfigMaps{}); err != nil {
		t.Fatal(err)
	}
	const lift = `{"metadata":{"annotations":{"pulwark.dev/protected-by":null},"labels":{"pulwark.dev/protect":null},"uid":%q}}`
	want(t, b.lines, "lifted freed", "lifted left")
	want(t, b.writes, "except [ConfigMap shop/freed ConfigMap shop/left] [protect-label]", fmt.Sprintf(lift, "freed"), fmt.Sprintf(lift, "left"), "withdraw")
}

func TestAnEmptyStatePrunesNothing(t *testing.T) {
	b := newBench(t, nil, live("kept", "true", "shop/prod"))
	if err := b.Prune(t.Context(), onlyConfigMaps{}); err == nil || b.writes != nil {
		t.Errorf("wrote %q and returned %v", b.writes, err)
	}
}
