package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// UniqueName returns a name that no other test of a shared cluster has.
func UniqueName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:7]) }

// Namespace creates a namespace for one test, with labels given as KEY=VALUE, and returns its name.
func (c *Cluster) Namespace(t testing.TB, withLabels ...string) string {
	t.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(strings.Join(withLabels, ","))
	Must(t, err)
	namespace := &corev1.Namespace{Name: UniqueName("test"), Labels: set}
	Must(t, c.Admin.Client.Create(t.Context(), namespace))
	return namespace.Name
}

// Field is the value at a path, as text, or "" if there is none.
func Field(object *unstructured.Unstructured, path ...string) string {
	value, found, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	if !found {
		return ""
	}
	return fmt.Sprint(value)
}

// Claims lists the names of the user's namespace's claims.
func (u *User) Claims(t testing.TB) []string {
	t.Helper()
	var claims corev1.PersistentVolumeClaimList
	Must(t, u.Client.List(t.Context(), &claims, client.InNamespace(u.Namespace)))
	names := make([]string, len(claims.Items))
	for i, claim := range claims.Items {
		names[i] = claim.Name
	}
	return names
}

// Bind plays the provisioner for a claim in the user's namespace: it waits for the claim, makes a
// retained volume for it, and waits until the real volume controller has bound them. It returns the volume's name.
func (u *User) Bind(t testing.TB, name string, options ...client.CreateOption) string {
	t.Helper()
	u.cluster.NeedsControllers(t)
	admin := u.cluster.Admin.Client
	var claim corev1.PersistentVolumeClaim
	read := func() error {
		return admin.Get(t.Context(), client.ObjectKey{Namespace: u.Namespace, Name: name}, &claim)
	}
	Eventually(t, read)
	volume := &corev1.PersistentVolume{
		Name: "pvc-" + string(claim.UID),
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: claim.Spec.AccessModes,
			Capacity:    claim.Spec.Resources.Requests,
			ClaimRef:    &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: string(claim.UID)},
			},
		},
	}
	if class := claim.Spec.StorageClassName; class != nil {
		volume.Spec.StorageClassName = *class
	}
	Must(t, admin.Create(t.Context(), volume, options...))
	Eventually(t, func() error {
		if err := read(); err != nil || claim.Status.Phase == corev1.ClaimBound {
			return err
		}
		return errors.New("claim " + name + " is not Bound")
	})
	return volume.Name
}
