package resilience

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pulwark/pulwark/test/cluster"
)

const protect = `metadata: {labels: {pulwark.dev/protect: "true"}}`

func TestTwinStacksAtOneInstantAreBothAdmittedAndAuditFindsThem(t *testing.T) {
	c, webhook := running(t)
	admin := c.Admin.In(c.Namespace(t))
	twin := func(name string) string { return stack(name, admin.Namespace, "") }

	gate := newGate(t, admin, webhook, "CREATE")
	first := gate.hold(func() cluster.Result { return admin.Apply(twin("first")) })
	second := gate.hold(func() cluster.Result { return admin.Apply(twin("second")) })
	gate.open()
	(<-first).OK(t)
	(<-second).OK(t)

	admin.Pulwark("audit").Exits(t, 1).Says(t, "duplicate-stack", admin.Namespace+"/first", admin.Namespace+"/second")
	cluster.Eventually(t, func() error {
		metrics, err := webhook.Metrics(t.Context())
		return errors.Join(err,
			unless(metrics.Sum("pulwark_audit_findings", `rule="duplicate-stack"`) > 0, "the server's audit has not found the twins"),
			admin.Apply(twin("third"), client.DryRunAll).RefusedBy("duplicate-stack"))
	})
	admin.Delete("stack/second").OK(t)
}

func TestALabelOnTheObjectBeatsADeleteInFlight(t *testing.T) {
	c, webhook := running(t)
	admin := c.Admin.In(c.Namespace(t))
	admin.Apply(stack("api", admin.Namespace, "")).OK(t)

	gate := newGate(t, admin, webhook, "DELETE")
	deletion := gate.hold(func() cluster.Result { return admin.Delete("stack/api") })
	admin.Patch("stack/api", protect).OK(t)
	gate.open()

	(<-deletion).Refused(t)
	admin.Intact(t, "stack/api")
}

func TestALabelOnTheNamespaceStopsOnlyDeletesNotYetJudged(t *testing.T) {
	c, webhook := running(t)
	admin := c.Admin.In(c.Namespace(t, "pulwark.dev/protect=false"))
	admin.Apply(stack("early", admin.Namespace+"-early", armed)).OK(t)
	admin.Apply(stack("next", admin.Namespace+"-next", armed)).OK(t)

	gate := newGate(t, admin, webhook, "DELETE")
	deletion := gate.hold(func() cluster.Result { return admin.Delete("stack/early") })
	admin.Patch("namespace/"+admin.Namespace, protect).OK(t)
	gate.open()

	(<-deletion).OK(t)
	admin.Delete("stack/next").Refused(t, "stack-destroy")
}

// A gate is a second webhook, which keeps a request from being stored after Pulwark has judged it.
// That makes a race come out the same way every time.
type gate struct {
	t       *testing.T
	webhook *cluster.Webhook
	open    func()
}

const gateHook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: gate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    clientConfig: {url: %[2]q, caBundle: %[3]q}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules:
      - {apiGroups: [pulumi.com], apiVersions: [v1], resources: [stacks], operations: [%[4]s]}
      - {apiGroups: [""], apiVersions: [v1], resources: [podtemplates], operations: [CREATE]}
`

const gateProbe = `
apiVersion: v1
kind: PodTemplate
metadata: {name: probe}
template: {spec: {containers: [{name: probe, image: probe}]}}
`

func newGate(t *testing.T, admin *cluster.User, webhook *cluster.Webhook, operation string) *gate {
	t.Helper()
	opened := make(chan struct{})
	g := &gate{t: t, webhook: webhook, open: sync.OnceFunc(func() { close(opened) })}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if review.Request.Kind.Kind == "Stack" {
			<-opened
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Warnings: []string{"gated"}}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(func() {
		g.open()
		admin.Delete("validatingwebhookconfiguration/" + admin.Namespace).OK(t)
		server.Close()
	})

	bundle, err := cert.EncodeCertificates(server.Certificate())
	cluster.Must(t, err)
	admin.Apply(fmt.Sprintf(gateHook, admin.Namespace, server.URL, base64.StdEncoding.EncodeToString(bundle), operation)).OK(t)
	cluster.Eventually(t, func() error {
		return unless(strings.Contains(admin.Apply(gateProbe, client.DryRunAll).Output(), "gated"), "the gate is not up")
	})
	return g
}

// hold sends a request, and returns once Pulwark has admitted it.
func (g *gate) hold(request func() cluster.Result) <-chan cluster.Result {
	g.t.Helper()
	admitted := func() float64 {
		metrics, err := g.webhook.Metrics(g.t.Context())
		cluster.Must(g.t, err)
		return metrics.Sum("pulwark_requests_total", `hook="validate"`, `verdict="allowed"`)
	}
	before := admitted()
	result := make(chan cluster.Result, 1)
	go func() { result <- request() }()
	cluster.Eventually(g.t, func() error { return unless(admitted() > before, "Pulwark has not admitted the request") })
	return result
}
