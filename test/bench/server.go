package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

// A server answers AdmissionReviews.
type server struct {
	*cluster.Process

	name, address, path string
	trust               *tls.Config
}

// A rig is a control plane with Pulwark installed by its chart.
type rig struct {
	*cluster.Cluster

	webhook *cluster.Webhook
	// certificates is a folder with Pulwark's own tls.crt and tls.key, which every server uses.
	certificates string
	trust        *tls.Config
}

// recordedNamespaces are those that the recordings name.
var recordedNamespaces = []string{"team-a", "shop"}

func startRig(ctx context.Context, options cluster.Options, values string) (r *rig, err error) {
	c, err := cluster.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	r = &rig{Cluster: c, certificates: filepath.Join(c.Dir, "certificates")}
	if err := r.createNamespaces(recordedNamespaces...); err != nil {
		return nil, err
	}
	if r.webhook, err = c.Install(ctx, cluster.Release{Values: values}); err != nil {
		return nil, err
	}
	return r, r.borrowCertificate(ctx)
}

func (r *rig) createNamespaces(names ...string) error {
	var manifests []string
	for _, name := range names {
		manifests = append(manifests, sample.Object("v1", "Namespace", name))
	}
	return r.Admin.Apply(sample.Join(manifests...)).Err()
}

func (r *rig) borrowCertificate(ctx context.Context) error {
	var secret corev1.Secret
	if err := r.Admin.Client.Get(ctx, client.ObjectKey{Namespace: cluster.ReleaseNamespace, Name: cluster.ReleaseName + "-tls"}, &secret); err != nil {
		return err
	}
	hooks, err := r.Admin.Clientset.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, cluster.ReleaseName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	hook := hooks.Webhooks[0].ClientConfig
	r.trust = &tls.Config{
		RootCAs:    x509.NewCertPool(),
		ServerName: hook.Service.Name + "." + hook.Service.Namespace + ".svc",
		NextProtos: []string{"http/1.1"},
	}
	r.trust.RootCAs.AppendCertsFromPEM(hook.CABundle)
	certificate, key := keyPair(r.certificates)
	return errors.Join(
		os.Mkdir(r.certificates, 0o700),
		os.WriteFile(certificate, secret.Data[corev1.TLSCertKey], 0o600),
		os.WriteFile(key, secret.Data[corev1.TLSPrivateKeyKey], 0o600),
	)
}

func keyPair(dir string) (certificate, key string) {
	return filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey)
}

// pulwark is a hook, validate or mutate, of the one replica. Requests go straight to it, past the Service.
func (r *rig) pulwark(hook string) *server {
	replica := r.webhook.Replicas()[0]
	return &server{Process: replica.Process, name: "Pulwark", address: replica.Address, path: "/" + hook + "?timeout=10s", trust: r.trust}
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func probe(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}
