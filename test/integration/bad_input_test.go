package integration

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
	"github.com/pulwark/pulwark/test/sample"
)

func TestAMalformedReviewIsNeverAdmitted(t *testing.T) {
	c, admin := shared.Enter(t)
	_, webhook := shared.Get(t)
	sound := readFile(t, "testdata/stack-create.json")
	change := func(change string) string {
		return admin.KubectlWith(sound, "patch", "--local", "-f", "-", "--type=merge", "-o", "json", "-p", change).OK(t).Stdout
	}
	post := reviewer(t, c, webhook)

	for _, path := range []string{"/validate", "/mutate"} {
		if allowed, answer := post(path, sound); !allowed {
			t.Fatalf("%s refused the sound review: %s", path, answer)
		}
		for name, body := range map[string]string{
			"nothing":               "",
			"not JSON":              "hello",
			"a list":                "[]",
			"cut short":             sound[:len(sound)/2],
			"no request":            change(`{"request": null}`),
			"no object":             change(`{"request": {"object": null}}`),
			"a string for a Stack":  change(`{"request": {"object": "hello"}}`),
			"an unknown operation":  change(`{"request": {"operation": "EXPLODE"}}`),
			"a delete of no object": change(`{"request": {"operation": "DELETE", "object": null}}`),
		} {
			if allowed, answer := post(path, body); allowed || strings.TrimSpace(answer) == "" {
				t.Errorf("%s, %s: want a refusal with its cause, got %q", path, name, answer)
			}
		}
	}
	if strings.Contains(webhook.Logs(), "panic") {
		t.Error("the webhook panicked:\n" + webhook.Logs())
	}
}

// reviewer calls the webhook as the API server does, trusting the CA in the hooks.
func reviewer(t *testing.T, c *cluster.Cluster, webhook *cluster.Webhook) func(path, body string) (bool, string) {
	t.Helper()
	var configuration registrationv1.ValidatingWebhookConfiguration
	cluster.Must(t, c.Admin.Client.Get(t.Context(), client.ObjectKey{Name: cluster.ReleaseName}, &configuration))
	hook := configuration.Webhooks[0].ClientConfig
	trust := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: hook.Service.Name + "." + hook.Service.Namespace + ".svc"}
	trust.RootCAs.AppendCertsFromPEM(hook.CABundle)
	caller := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	t.Cleanup(caller.CloseIdleConnections)

	return func(path, body string) (bool, string) {
		response, err := caller.Post("https://"+webhook.Address()+path, "application/json", strings.NewReader(body))
		cluster.Must(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		cluster.Must(t, err)
		var review admissionv1.AdmissionReview
		return json.Unmarshal(answer, &review) == nil && review.Response != nil && review.Response.Allowed, string(answer)
	}
}

func TestCheckNamesTheFileThatItCannotRead(t *testing.T) {
	_, admin := shared.Enter(t)
	sound := tempFile(t, "sound.yaml", sample.Stack("api"))
	admin.Pulwark("check", sound).OK(t)

	admin.Pulwark("check", sound, "missing.yaml").Exits(t, 2).Says(t, "missing.yaml")
	admin.Pulwark("check", sound, tempFile(t, "broken.yaml", "apiVersion: v1\nkind: ConfigMap\ndata: a: b\n")).Exits(t, 2).Says(t, "broken.yaml:3")
	admin.Pulwark("check", tempFile(t, "review.json", `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}`)).Exits(t, 2).Says(t, "review.json")
	admin.Pulwark("check", "--policy", tempFile(t, "rule.rego", "package acme.rule\n\ndeny contains if\n"), sound).Exits(t, 2).Says(t, "rule.rego:")
	admin.Pulwark("check", "-").Exits(t, 2)
}
