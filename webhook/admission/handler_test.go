package admission_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/inventory"
	"github.com/pulwark/pulwark/internal/limits"
	"github.com/pulwark/pulwark/webhook/admission"
	"github.com/pulwark/pulwark/webhook/metrics"
)

type noEvents struct{}

func (noEvents) Record(engine.Request, engine.Verdict) {}

func serving(hook admission.Hook) http.Handler {
	counts := metrics.New(prometheus.NewRegistry(), func() float64 { return 0 })
	return admission.NewServer(counts, noEvents{}, slog.New(slog.NewJSONHandler(io.Discard, nil))).Handler("validate", hook)
}

func withDefaultRules(t testing.TB) http.Handler {
	t.Helper()
	rules, err := engine.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	facts := inventory.NewFiles()
	return serving(func(ctx context.Context, request engine.Request) (admission.Decision, error) {
		verdict, err := rules.Validate(ctx, request, facts)
		return admission.Decision{Verdict: verdict}, err
	})
}

func recording(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func withPlaintext(review string) string {
	return strings.Replace(review, `"refresh":false`, `"secrets":{"a":"hunter2-a","b":"hunter2-b"}`, 1)
}

func programOf(resources int) string {
	var members []string
	for i := range resources {
		members = append(members, fmt.Sprintf(`"app%d":{"type":"kubernetes:apps/v1:Deployment","options":{"dependsOn":["${base}"]},"properties":{`+
			`"metadata":{"name":"app-%[1]d","labels":{"app":"app-%[1]d"}},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"app-%[1]d"}},`+
			`"template":{"metadata":{"labels":{"app":"app-%[1]d"}},"spec":{"containers":[{"name":"app","image":"registry.example/app:1.%[1]d",`+
			`"env":[{"name":"API","value":"https://api.example/v1"}],"ports":[{"containerPort":8080}]}]}}}}}`, i))
	}
	return `{"kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE","namespace":"a","kind":{"group":"pulumi.com","kind":"Program"},` +
		`"resource":{"resource":"programs"},"object":{"apiVersion":"pulumi.com/v1","kind":"Program","metadata":{"name":"p","namespace":"a"},` +
		`"program":{"resources":{` + strings.Join(members, ",") + `}}}}}`
}

func post(t testing.TB, handler http.Handler, body string) (int, *admissionv1.AdmissionResponse) {
	t.Helper()
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/validate?timeout=10s", strings.NewReader(body)))
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(w.Body.Bytes(), &review); err != nil || review.Response == nil {
		t.Errorf("the answer is no AdmissionReview: %v: %s", err, w.Body)
		return w.Code, &admissionv1.AdmissionResponse{}
	}
	return w.Code, review.Response
}

func TestADenialHasCode400AndEveryFindingButNoSecret(t *testing.T) {
	handler, sound := withDefaultRules(t), recording(t, "stack-create")
	if _, answer := post(t, handler, sound); !answer.Allowed || answer.UID != "8bb17fc4-ed99-4688-96d7-743d5fe4d30c" {
		t.Fatalf("a sound Stack got %+v", answer)
	}
	code, answer := post(t, handler, withPlaintext(sound))
	if code != http.StatusOK || answer.Allowed || answer.Result.Code != http.StatusBadRequest {
		t.Fatalf("got HTTP %d and %+v", code, answer)
	}
	if text := answer.Result.Message; strings.Count(text, "[plaintext-secret]") != 2 || strings.Count(text, "\n") != 1 || strings.Contains(text, "hunter2") {
		t.Errorf("the denial reads %q", text)
	}
	if got := answer.AuditAnnotations["deny"]; got != "plaintext-secret" {
		t.Errorf("the audit annotation is %q", got)
	}
}

func TestWhatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	handler, sound := withDefaultRules(t), recording(t, "stack-create")
	for cause, body := range map[string]string{
		"unexpected EOF":         sound[:500],
		"want a JSON object":     "[]",
		"has no request":         `{"kind":"AdmissionReview"}`,
		"request.operation":      strings.Replace(sound, `"CREATE"`, `"MAKE"`, 1),
		"needs request.oldObjec": strings.Replace(sound, `"CREATE"`, `"DELETE"`, 1),
		"duplicate":              strings.Replace(sound, `"refresh":false`, `"refresh":false,"refresh":true`, 1),
		"nested deeper":          strings.Repeat("[", limits.Depth+1),
		"more values":            "[" + strings.Repeat("0,", limits.Values) + "0]",
		"larger than the limit":  sound + strings.Repeat(" ", limits.ReviewBytes),
	} {
		if _, answer := post(t, handler, body); answer.Allowed || !strings.Contains(answer.Result.Message, cause) {
			t.Errorf("want a refusal that says %q, got %+v", cause, answer)
		}
	}
}

func TestAHookThatPanicsAdmitsNothing(t *testing.T) {
	handler := serving(func(context.Context, engine.Request) (admission.Decision, error) { panic("hunter2") })
	if _, answer := post(t, handler, recording(t, "stack-create")); answer.Allowed || strings.Contains(answer.Result.Message, "hunter2") {
		t.Errorf("got %+v", answer)
	}
}

func TestADenialNeverSaysWhatMakesPulumiReplaceAnObject(t *testing.T) {
	handler := serving(func(context.Context, engine.Request) (admission.Decision, error) {
		return admission.Decision{Findings: []engine.Finding{{Rule: "mine", Action: engine.Deny, Message: "this field is immutable"}}}, nil
	})
	if _, answer := post(t, handler, recording(t, "stack-create")); answer.Result.Message != "[mine] this field is unchangeable" {
		t.Errorf("got %q", answer.Result.Message)
	}
}

func TestRequestsPastTheLimitInFlightAreRefusedAtOnce(t *testing.T) {
	release := make(chan struct{})
	handler := serving(func(context.Context, engine.Request) (admission.Decision, error) {
		<-release
		return admission.Decision{}, nil
	})
	body, codes := recording(t, "stack-create"), make(chan int, limits.RequestsInFlight+1)
	var group sync.WaitGroup
	for range cap(codes) {
		group.Go(func() {
			code, _ := post(t, handler, body)
			codes <- code
		})
	}
	if first := <-codes; first != http.StatusTooManyRequests {
		t.Errorf("the one too many got HTTP %d", first)
	}
	close(release)
	group.Wait()
	for range limits.RequestsInFlight {
		if code := <-codes; code != http.StatusOK {
			t.Fatalf("one within the limit got HTTP %d", code)
		}
	}
}

func FuzzHandler(f *testing.F) {
	for _, name := range []string{"stack-create", "stack-delete", "workspace-operator-creates", "deployment-update"} {
		f.Add(recording(f, name))
	}
	handler := withDefaultRules(f)
	f.Fuzz(func(t *testing.T, body string) {
		_, answer := post(t, handler, body)
		if answer.Allowed && !json.Valid([]byte(body)) {
			t.Error("admitted what is not JSON")
		}
		if answer.Result != nil && strings.Contains(answer.Result.Message, "internal error") {
			t.Error("the hook panicked")
		}
	})
}

// discard is a ResponseWriter that costs nothing.
type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) WriteHeader(int)             {}
func (discard) Write(p []byte) (int, error) { return len(p), nil }

func BenchmarkHandler(b *testing.B) {
	handler := withDefaultRules(b)
	for _, test := range []struct {
		name, body string
		allowed    bool
	}{
		{"stack", recording(b, "stack-create"), true},
		{"stack-denied", withPlaintext(recording(b, "stack-create")), false},
		{"finalizer", recording(b, "stack-operator-adds-finalizer"), true},
		{"workspace", recording(b, "workspace-operator-creates"), true},
		{"deployment", recording(b, "deployment-update"), true},
		{"program-50", programOf(50), true},
		{"program-500", programOf(500), true},
	} {
		b.Run(test.name, func(b *testing.B) {
			if _, answer := post(b, handler, test.body); answer.Allowed != test.allowed {
				b.Fatalf("got %+v", answer)
			}
			body, w := bytes.NewReader([]byte(test.body)), discard{http.Header{}}
			request := httptest.NewRequestWithContext(b.Context(), http.MethodPost, "/validate?timeout=10s", body)
			b.SetBytes(body.Size())
			b.ReportAllocs()
			for b.Loop() {
				_, _ = body.Seek(0, io.SeekStart)
				handler.ServeHTTP(w, request)
			}
		})
	}
}
