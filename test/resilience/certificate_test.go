package resilience

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
)

const (
	ownSecret   = cluster.ReleaseName + "-tls"
	serviceHost = cluster.ReleaseName + "." + cluster.ReleaseNamespace + ".svc"
)

func TestRotatingTheCertificateFailsNoRequest(t *testing.T) {
	c, webhook := running(t)
	load := startLoad(t, c)
	c.Admin.In(cluster.ReleaseNamespace).Delete("secret/" + ownSecret).OK(t)
	awaitServed(t, c, webhook, ownSecret)
	load.mustNeverHaveFailed()
}

func TestAWipedCABundleComesBack(t *testing.T) {
	c, _ := running(t)
	load := startLoad(t, c)
	setBundles(t, c, nil)
	load.awaitSteady()
}

func TestReplicasStartFromAnExpiredAuthorityOrWithNoSecret(t *testing.T) {
	for state, spoil := range map[string]func(*testing.T, *cluster.Cluster){
		"expired": func(t *testing.T, c *cluster.Cluster) {
			setBundles(t, c, putCertificate(t, c, ownSecret, time.Minute))
		},
		"deleted": func(t *testing.T, c *cluster.Cluster) {
			c.Admin.In(cluster.ReleaseNamespace).Delete("secret/" + ownSecret).OK(t)
		},
	} {
		t.Run(state, func(t *testing.T) {
			c, webhook := running(t)
			load := startLoad(t, c)
			webhook.Kill()
			spoil(t, c)
			running(t)
			awaitServed(t, c, webhook, ownSecret)
			load.awaitSteady()
		})
	}
}

// putCertificate stores a certificate and its authority that were issued an hour ago with the given
// lifetime, and returns the authority.
func putCertificate(t *testing.T, c *cluster.Cluster, secret string, lifetime time.Duration) []byte {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: serviceHost, MaxAge: lifetime})
	cluster.Must(t, err)
	leaf, authority := pem.Decode(chain)
	encode := base64.StdEncoding.EncodeToString
	c.Admin.In(cluster.ReleaseNamespace).Apply(fmt.Sprintf(
		"apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\ndata: {tls.crt: %q, tls.key: %q, ca.crt: %q}",
		secret, encode(pem.EncodeToMemory(leaf)), encode(key), encode(authority),
	)).OK(t)
	return authority
}

func setBundles(t *testing.T, c *cluster.Cluster, bundle []byte) {
	t.Helper()
	patch := fmt.Sprintf(`[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": %q}]`, base64.StdEncoding.EncodeToString(bundle))
	for _, kind := range []string{"validatingwebhookconfiguration", "mutatingwebhookconfiguration"} {
		c.Admin.Kubectl("patch", kind, cluster.ReleaseName, "--type=json", "--patch", patch).OK(t)
	}
}

// awaitServed waits until every replica shows a certificate that the Secret's authority signed.
func awaitServed(t *testing.T, c *cluster.Cluster, webhook *cluster.Webhook, name string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		var secret corev1.Secret
		if err := c.Admin.Client.Get(t.Context(), client.ObjectKey{Namespace: cluster.ReleaseNamespace, Name: name}, &secret); err != nil {
			return err
		}
		roots, err := cert.NewPoolFromBytes(secret.Data["ca.crt"])
		if err != nil {
			return err
		}
		var errs []error
		for _, replica := range webhook.Replicas() {
			connection, err := tls.Dial("tcp", replica.Address, &tls.Config{RootCAs: roots, ServerName: serviceHost})
			if errs = append(errs, err); err == nil {
				_ = connection.Close()
			}
		}
		return errors.Join(errs...)
	})
}
