package admission

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/pulwark/pulwark/internal/document"
	"github.com/pulwark/pulwark/internal/engine"
)

// review is the part of an AdmissionReview that an answer uses.
type review struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Response   response `json:"response"`
}

type response struct {
	UID              string            `json:"uid"`
	Allowed          bool              `json:"allowed"`
	Status           status            `json:"status,omitzero"`
	Patch            []byte            `json:"patch,omitzero"`
	PatchType        string            `json:"patchType,omitzero"`
	Warnings         []string          `json:"warnings,omitzero"`
	AuditAnnotations map[string]string `json:"auditAnnotations,omitzero"`
}

// Every denial has code 400: `pulumi preview` swallows a 403, and takes a 404 or a 409 for something else.
type status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// mostLines bounds a denial, which controllers copy into conditions and Events.
const mostLines = 500

func respond(w http.ResponseWriter, request engine.Request, decision Decision, err error) {
	answer := response{UID: request.Review.Text("uid"), Warnings: lines(decision.Findings, engine.Warn), AuditAnnotations: annotations(decision.Verdict)}
	code := http.StatusOK
	switch {
	case err != nil:
		answer.Status = status{http.StatusBadRequest, engine.Printable("Pulwark could not judge this request: " + err.Error())}
		if answer.UID == "" { // the API server would discard the answer, but shows the body of an HTTP error
			early := refusal{status: http.StatusBadRequest}
			errors.As(err, &early)
			code = early.status
		}
	case decision.Denied():
		answer.Status = status{http.StatusBadRequest, strings.Join(lines(decision.Findings, engine.Deny), "\n")}
	default:
		if answer.Allowed = true; len(decision.Patch) > 0 {
			answer.Patch, answer.PatchType = document.Encode(document.Array(decision.Patch)), "JSONPatch"
		}
	}
	body, _ := json.Marshal(review{"admission.k8s.io/v1", "AdmissionReview", answer}, jsontext.AllowInvalidUTF8(true)) // nothing in it can fail
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(code)
	_, _ = w.Write(body) // whoever hung up cannot be told
}

// The Pulumi Kubernetes provider takes an error with one of these phrases for a sign to replace
// the object, or to ignore the error. Users' text must not say them.
var defuse = strings.NewReplacer(
	"field is immutable", "field is unchangeable",
	"Required value", "required value",
	"does not support dry run", "does not support dry-run",
)

func lines(findings []engine.Finding, action engine.Action) []string {
	var texts []string
	for _, finding := range findings {
		if finding.Action == action {
			texts = append(texts, defuse.Replace(finding.String()))
		}
	}
	if len(texts) > mostLines {
		return append(texts[:mostLines], fmt.Sprintf("and %d more, which pulwark check lists", len(texts)-mostLines))
	}
	return texts
}

// annotations go into the API server's audit log.
func annotations(verdict engine.Verdict) map[string]string {
	if len(verdict.Findings)+len(verdict.Excepted) == 0 {
		return nil
	}
	lists := map[string][]string{}
	for _, finding := range verdict.Findings {
		lists[string(finding.Action)] = append(lists[string(finding.Action)], finding.Rule)
	}
	for _, finding := range verdict.Excepted {
		lists["excepted"] = append(lists["excepted"], finding.Rule+" by "+finding.ExceptedBy)
	}
	joined := make(map[string]string, len(lists))
	for key, list := range lists {
		joined[key] = strings.Join(slices.Compact(list), ", ")
	}
	return joined
}
