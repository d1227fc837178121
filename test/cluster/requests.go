package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tester is the field manager of the requests made here.
const tester = "tester"

// AsPulumi gives a write the field manager that Pulumi's Kubernetes provider would.
const AsPulumi = client.FieldOwner("pulumi-kubernetes-5ca1ab1e")

type warningsKey struct{}

type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if output, ok := ctx.Value(warningsKey{}).(io.Writer); ok {
		fmt.Fprintln(output, warningPrefix+text)
	}
}

// Do makes requests from Go, which is much quicker than kubectl, and reports them as kubectl would.
// The result's code is the HTTP status of a failure.
func (u *User) Do(what string, requests func(context.Context) error) Result {
	var output strings.Builder
	result := Result{What: what, Cause: requests(context.WithValue(u.cluster.life, warningsKey{}, &output))}
	if result.Cause != nil {
		fmt.Fprintln(&output, result.Cause)
		result.Code = -1
	}
	if status, ok := errors.AsType[*apierrors.StatusError](result.Cause); ok {
		result.Code = int(status.Status().Code)
	}
	result.Stderr = output.String()
	return result
}

// Apply applies the objects of a manifest on the server side, in order, up to the first failure.
func (u *User) Apply(manifest string, options ...client.ApplyOption) Result {
	options = append([]client.ApplyOption{client.FieldOwner(tester), client.ForceOwnership}, options...)
	return u.Do("apply\n"+manifest, func(ctx context.Context) error {
		objects, err := Objects(manifest)
		if err != nil {
			return err
		}
		for _, object := range objects {
			// The client drops the namespace of a cluster-scoped object.
			object.SetNamespace(cmp.Or(object.GetNamespace(), u.Namespace, "default"))
			if err := u.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), options...); err != nil {
				return err
			}
		}
		return nil
	})
}

// Patch merges YAML into an object, which is named as for [User.Find].
func (u *User) Patch(name, patch string, options ...client.PatchOption) Result {
	return u.patch(name, patch, func(ctx context.Context, object client.Object, patch client.Patch) error {
		return u.Client.Patch(ctx, object, patch, options...)
	})
}

// PatchStatus is [User.Patch] on the status subresource.
func (u *User) PatchStatus(name, patch string) Result {
	return u.patch(name, patch, func(ctx context.Context, object client.Object, patch client.Patch) error {
		return u.Client.Status().Patch(ctx, object, patch)
	})
}

func (u *User) patch(name, patch string, send func(context.Context, client.Object, client.Patch) error) Result {
	return u.Do("patch "+name+" with "+patch, func(ctx context.Context) error {
		object, err := u.reference(name)
		if err != nil {
			return err
		}
		// The document marker keeps flow-style YAML from being taken for JSON.
		data, err := yaml.ToJSON([]byte("---\n" + patch))
		if err != nil {
			return err
		}
		return send(ctx, object, client.RawPatch(types.MergePatchType, data))
	})
}

// Delete deletes an object, which is named as for [User.Find], and does not wait for it to go.
func (u *User) Delete(name string, options ...client.DeleteOption) Result {
	return u.Do("delete "+name, func(ctx context.Context) error {
		object, err := u.reference(name)
		if err != nil {
			return err
		}
		return u.Client.Delete(ctx, object, options...)
	})
}

// Find reads RESOURCE[.GROUP]/NAME, such as stack/api, in the user's namespace.
func (u *User) Find(name string) (*unstructured.Unstructured, error) {
	object, err := u.reference(name)
	if err != nil {
		return nil, err
	}
	return object, u.Client.Get(u.cluster.life, client.ObjectKeyFromObject(object), object)
}

// Get is [User.Find] for an object that has to exist.
func (u *User) Get(t testing.TB, name string) *unstructured.Unstructured {
	t.Helper()
	object, err := u.Find(name)
	Must(t, err)
	return object
}

// Intact fails the test if one of the objects is gone or terminating.
func (u *User) Intact(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if u.Get(t, name).GetDeletionTimestamp() != nil {
			t.Fatalf("%s is terminating", name)
		}
	}
}

// AwaitGone waits until the object no longer exists.
func (u *User) AwaitGone(t testing.TB, name string) {
	t.Helper()
	Eventually(t, func() error {
		object, err := u.Find(name)
		if err == nil {
			return fmt.Errorf("%s is still there, with finalizers %v and status %v", name, object.GetFinalizers(), object.Object["status"])
		}
		return client.IgnoreNotFound(err)
	})
}

func (u *User) reference(name string) (*unstructured.Unstructured, error) {
	resource, name, _ := strings.Cut(name, "/")
	kind, err := u.Client.RESTMapper().KindFor(schema.ParseGroupResource(resource).WithVersion(""))
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(cmp.Or(u.Namespace, "default"))
	object.SetName(name)
	return object, err
}

// Objects parses a YAML manifest.
func Objects(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}
