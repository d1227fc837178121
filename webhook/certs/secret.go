package certs

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// wanted returns the certificate that all replicas should serve.
func (k *Keeper) wanted(ctx context.Context) (*credential, error) {
	read := k.readGiven
	if k.options.SelfManaged {
		read = k.readOrIssue
	}
	wanted, err := read(ctx)
	if err != nil {
		return nil, fmt.Errorf("the Secret %s/%s: %w", k.options.Namespace, k.options.Secret, err)
	}
	return wanted, nil
}

func (k *Keeper) readGiven(ctx context.Context) (*credential, error) {
	secret, err := k.client.CoreV1().Secrets(k.options.Namespace).Get(ctx, k.options.Secret, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return parseCredential(secret.Data)
}

func (k *Keeper) readOrIssue(ctx context.Context) (*credential, error) {
	secrets := k.client.CoreV1().Secrets(k.options.Namespace)
	secret, err := secrets.Get(ctx, k.options.Secret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// RBAC can confine an apply to one name, which it cannot do for a create. This one holds no
		// data, so it cannot overwrite what another replica has just issued.
		empty := applycorev1.Secret(k.options.Secret, k.options.Namespace)
		secret, err = secrets.Apply(ctx, empty, metav1.ApplyOptions{FieldManager: fieldManager})
	}
	if err != nil {
		return nil, err
	}
	if stored, err := parseCredential(secret.Data); err == nil && stored.lasts(k.host) {
		return stored, nil
	}

	if secret.Data, err = issue(k.host); err != nil {
		return nil, err
	}
	if _, err := secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
		return nil, err
	}
	log.FromContext(ctx).Info("issued a certificate", "host", k.host)
	return parseCredential(secret.Data)
}
