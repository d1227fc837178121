package certs

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/cert"
)

// injectedByCertManager marks a configuration whose caBundle has another writer, whom we must not fight.
const injectedByCertManager = "cert-manager.io/inject-ca-from"

// hooks are those of our webhook configurations that exist. One that does not calls nobody, so it
// is no reason to be unready: it may be installed last, or deleted in an emergency.
type hooks []configuration

// configuration is a validating or a mutating webhook configuration.
type configuration struct {
	title       string
	annotations map[string]string
	clients     []*admissionv1.WebhookClientConfig
	save        func(context.Context) error
}

func readHooks(ctx context.Context, client kubernetes.Interface, name string) (hooks, error) {
	api := client.AdmissionregistrationV1()
	var found hooks

	validating, err := api.ValidatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		one := configuration{"ValidatingWebhookConfiguration " + name, validating.Annotations, nil, saver(api.ValidatingWebhookConfigurations().Update, validating)}
		for i := range validating.Webhooks {
			one.clients = append(one.clients, &validating.Webhooks[i].ClientConfig)
		}
		found = append(found, one)
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}

	mutating, err := api.MutatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		one := configuration{"MutatingWebhookConfiguration " + name, mutating.Annotations, nil, saver(api.MutatingWebhookConfigurations().Update, mutating)}
		for i := range mutating.Webhooks {
			one.clients = append(one.clients, &mutating.Webhooks[i].ClientConfig)
		}
		found = append(found, one)
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}
	return found, nil
}

func saver[T any](update func(context.Context, T, metav1.UpdateOptions) (T, error), object T) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := update(ctx, object, metav1.UpdateOptions{FieldManager: fieldManager})
		return err
	}
}

// inject makes every hook trust authorities, and with prune nothing else.
func (h hooks) inject(ctx context.Context, authorities []*x509.Certificate, prune bool) error {
	if len(authorities) == 0 {
		return nil
	}
	var errs []error
	for _, one := range h {
		if one.annotations[injectedByCertManager] != "" {
			continue
		}
		if err := one.inject(ctx, authorities, prune); err != nil {
			errs = append(errs, fmt.Errorf("setting the caBundle of %s: %w", one.title, err))
		}
	}
	return errors.Join(errs...)
}

// inject leaves c as the API server has it: unchanged if the write fails.
func (c configuration) inject(ctx context.Context, authorities []*x509.Certificate, prune bool) error {
	replaced := map[*admissionv1.WebhookClientConfig][]byte{}
	for _, client := range c.clients {
		trusted := trustedBy(client)
		merged := merge(trusted, authorities, prune)
		if slices.EqualFunc(trusted, merged, (*x509.Certificate).Equal) {
			continue
		}
		bundle, err := cert.EncodeCertificates(merged...)
		if err != nil {
			return err
		}
		replaced[client], client.CABundle = client.CABundle, bundle
	}
	if len(replaced) == 0 {
		return nil
	}
	err := c.save(ctx)
	if err != nil {
		for client, bundle := range replaced {
			client.CABundle = bundle
		}
	}
	return err
}

// merge keeps the order of what is trusted already, so that replicas agree on when nothing needs writing.
func merge(trusted, needed []*x509.Certificate, prune bool) []*x509.Certificate {
	merged := slices.DeleteFunc(slices.Clone(trusted), func(authority *x509.Certificate) bool {
		return prune && !slices.ContainsFunc(needed, authority.Equal)
	})
	for _, authority := range needed {
		if !slices.ContainsFunc(merged, authority.Equal) {
			merged = append(merged, authority)
		}
	}
	return merged
}

// verify says why some hook would refuse the certificate, if one would.
func (h hooks) verify(c *credential, host string) error {
	for _, one := range h {
		for _, client := range one.clients {
			trusted := trustedBy(client)
			if len(trusted) == 0 {
				return fmt.Errorf("%s has no caBundle, which comes from ca.crt in the certificate's Secret", one.title)
			}
			if err := c.verify(host, trusted, time.Now()); err != nil {
				return fmt.Errorf("%s does not trust the serving certificate: %w", one.title, err)
			}
		}
	}
	return nil
}

// trustedBy counts a garbled bundle as an empty one, which is then written afresh.
func trustedBy(client *admissionv1.WebhookClientConfig) []*x509.Certificate {
	authorities, err := cert.ParseCertsPEM(client.CABundle)
	if err != nil {
		return nil
	}
	return authorities
}
