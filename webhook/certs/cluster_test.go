package certs_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/pulwark/pulwark/webhook/certs"
)

const (
	namespace, name, secretName = "system", "hook", "hook-tls"
	host                        = "hook.system.svc"

	day = 24 * time.Hour
)

// cluster is a fake API server in a synctest bubble, whose clock is fake too.
type cluster struct {
	t *testing.T
	*fake.Clientset
}

func newCluster(t *testing.T) cluster {
	c := cluster{t, fake.NewSimpleClientset()}
	tracker := c.Tracker()
	// The fake knows neither resource versions nor an apply that creates.
	version := 0
	c.PrependReactor("update", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		sent := action.(clienttesting.UpdateAction).GetObject().(metav1.Object)
		stored, err := tracker.Get(action.GetResource(), action.GetNamespace(), sent.GetName())
		if err == nil && stored.(metav1.Object).GetResourceVersion() != sent.GetResourceVersion() {
			return true, nil, apierrors.NewConflict(action.GetResource().GroupResource(), sent.GetName(), errors.New("stale"))
		}
		version++
		sent.SetResourceVersion(strconv.Itoa(version))
		return false, nil, nil
	})
	c.PrependReactor("patch", "secrets", func(action clienttesting.Action) (bool, runtime.Object, error) {
		_ = tracker.Add(&corev1.Secret{Namespace: namespace, Name: secretName})
		stored, err := tracker.Get(action.GetResource(), namespace, secretName)
		return true, stored, err
	})
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// applyHooks installs both configurations afresh, as a forced re-apply does.
func (c cluster) applyHooks(bundle []byte, annotations map[string]string) {
	api, ctx := c.AdmissionregistrationV1(), c.t.Context()
	meta := metav1.ObjectMeta{Name: name, Annotations: annotations}
	client := admissionv1.WebhookClientConfig{CABundle: bundle}
	_ = api.ValidatingWebhookConfigurations().Delete(ctx, name, metav1.DeleteOptions{})
	_ = api.MutatingWebhookConfigurations().Delete(ctx, name, metav1.DeleteOptions{})
	must(api.ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: meta, Webhooks: []admissionv1.ValidatingWebhook{{ClientConfig: client}, {ClientConfig: client}},
	}, metav1.CreateOptions{}))
	must(api.MutatingWebhookConfigurations().Create(ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: meta, Webhooks: []admissionv1.MutatingWebhook{{ClientConfig: client}},
	}, metav1.CreateOptions{}))
}

func (c cluster) bundles() [][]byte {
	api, ctx := c.AdmissionregistrationV1(), c.t.Context()
	validating := must(api.ValidatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})).Webhooks
	mutating := must(api.MutatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})).Webhooks
	return [][]byte{validating[0].ClientConfig.CABundle, validating[1].ClientConfig.CABundle, mutating[0].ClientConfig.CABundle}
}

func (c cluster) deleteSecret() {
	_ = c.CoreV1().Secrets(namespace).Delete(c.t.Context(), secretName, metav1.DeleteOptions{})
}

func (c cluster) putSecret(data map[string][]byte) {
	c.deleteSecret()
	secret := &corev1.Secret{Name: secretName, Data: data}
	must(c.CoreV1().Secrets(namespace).Create(c.t.Context(), secret, metav1.CreateOptions{}))
}

// refuse fails such requests from now on.
func (c cluster) refuse(verb, resource string) {
	c.Lock()
	defer c.Unlock()
	c.ReactionChain = slices.Insert(c.ReactionChain, 0, clienttesting.Reactor(&clienttesting.SimpleReactor{
		Verb: verb, Resource: resource,
		Reaction: func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("refused") },
	}))
}

func (c cluster) writes() int {
	return len(slices.DeleteFunc(c.Actions(), func(action clienttesting.Action) bool { return action.GetVerb() == "get" }))
}

// start runs replicas at the same instant, and returns after their first pass.
func (c cluster) start(replicas int, selfManaged bool) []*certs.Keeper {
	var keepers []*certs.Keeper
	for range replicas {
		keeper := certs.New(c, certs.Options{Namespace: namespace, Name: name, Secret: secretName, SelfManaged: selfManaged})
		go func() { _ = keeper.Start(c.t.Context()) }()
		keepers = append(keepers, keeper)
	}
	advance(100 * time.Millisecond)
	return keepers
}

// advance moves the fake clock.
func advance(by time.Duration) {
	<-time.After(by)
	synctest.Wait()
}

func served(keeper *certs.Keeper) *x509.Certificate { return must(keeper.GetCertificate(nil)).Leaf }

// mustAccept fails unless an API server that holds bundles could call every replica.
func (c cluster) mustAccept(bundles [][]byte, keepers []*certs.Keeper) {
	c.t.Helper()
	for _, keeper := range keepers {
		if err := keeper.Ready(); err != nil {
			c.t.Fatalf("not ready: %v", err)
		}
		for _, bundle := range bundles {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(bundle)
			if _, err := served(keeper).Verify(x509.VerifyOptions{DNSName: host, Roots: roots}); err != nil {
				c.t.Fatalf("a call would fail: %v", err)
			}
		}
	}
}

// mustFailNoCall lets time pass as seen by two API servers, of which one lags by three seconds.
func (c cluster) mustFailNoCall(period time.Duration, keepers []*certs.Keeper) {
	c.t.Helper()
	history := [][][]byte{c.bundles()}
	for range period / time.Second {
		advance(time.Second)
		history = append(history, c.bundles())
		c.mustAccept(history[len(history)-1], keepers)
		c.mustAccept(history[max(0, len(history)-4)], keepers)
	}
}

// secretFor is a TLS Secret's data from an issuer other than the Keeper.
func secretFor(dnsName string, authorityLeft, leafLeft time.Duration) map[string][]byte {
	signer := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	now := time.Now()
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "issuer"}, NotBefore: now.Add(-400 * day), NotAfter: now.Add(authorityLeft),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{DNSNames: []string{dnsName}, NotBefore: authority.NotBefore, NotAfter: now.Add(leafLeft)}
	sign := func(template *x509.Certificate, key *ecdsa.PrivateKey) []byte {
		der := must(x509.CreateCertificate(rand.Reader, template, authority, key.Public(), signer))
		return must(cert.EncodeCertificates(&x509.Certificate{Raw: der}))
	}
	return map[string][]byte{
		"ca.crt": sign(authority, signer), "tls.crt": sign(leaf, key), "tls.key": must(keyutil.MarshalPrivateKeyToPEM(key)),
	}
}
