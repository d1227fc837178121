package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	openreports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/report"
	"github.com/pulwark/pulwark/webhook/facts"
)

const (
	source           = "pulwark"
	managedBy        = "app.kubernetes.io/managed-by"
	digestAnnotation = "pulwark.dev/digest"

	// These keep a report well under etcd's limit of 1.5 MB.
	mostResults = 250
	longestText = 768
)

// The results, in the order in which a full report keeps them.
const (
	resultFail  openreports.Result = "fail"
	resultError openreports.Result = "error"
	resultWarn  openreports.Result = "warn"
	resultSkip  openreports.Result = "skip"
)

var results = []openreports.Result{resultFail, resultError, resultWarn, resultSkip}

// reportKinds returns those of OpenReports' kinds that the cluster serves.
func (c *Cluster) reportKinds(ctx context.Context) ([]facts.Resource, error) {
	var kinds []facts.Resource
	for _, name := range []string{"reports.openreports.io", "clusterreports.openreports.io"} {
		resource, served, err := c.facts.Resolve(ctx, name)
		if err != nil {
			return nil, err
		} else if served {
			resource.Version = "v1alpha1"
			kinds = append(kinds, resource)
		}
	}
	return kinds, nil
}

// publish leaves one report of a kind wherever there are findings, and none elsewhere. A report holds
// the digest of its results, so no leader needs to remember what another wrote.
func (c *Cluster) publish(ctx context.Context, kind facts.Resource, name string, outcome *Outcome) error {
	stored := map[string]string{} // digests, by namespace
	ours := metav1.ListOptions{LabelSelector: managedBy + "=" + source, FieldSelector: "metadata.name=" + name}
	if err := c.eachMetadata(ctx, part{Resource: kind}, ours, func(report *metav1.PartialObjectMetadata) error {
		stored[report.Namespace] = report.Annotations[digestAnnotation]
		return nil
	}); err != nil {
		return err
	}
	wanted := map[string][]*Object{}
	for _, object := range outcome.Objects {
		if namespace := object.Reference.Namespace; kind.Namespaced == (namespace != "") && len(object.Findings)+len(object.Excepted) > 0 {
			wanted[namespace] = append(wanted[namespace], object)
		}
	}

	var first error // one namespace's quota must not hold up the rest
	for _, namespace := range slices.Sorted(maps.Keys(wanted)) {
		next := newReport(wanted[namespace])
		if digest := digestOf(next); digest != stored[namespace] {
			next.TypeMeta = metav1.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}
			next.ObjectMeta = metav1.ObjectMeta{
				Namespace: namespace, Name: name,
				Labels: map[string]string{managedBy: source}, Annotations: map[string]string{digestAnnotation: digest},
			}
			for i := range next.Results {
				next.Results[i].Timestamp.Seconds = outcome.Time.Unix()
			}
			first = cmp.Or(first, c.apply(ctx, kind, next))
		}
		delete(stored, namespace)
	}
	if outcome.unlisted != nil {
		return first
	}
	for namespace := range stored {
		first = cmp.Or(first, ignoreNotFound(c.metadata.Resource(kind.GroupVersionResource).Namespace(namespace).Delete(ctx, name, metav1.DeleteOptions{})))
	}
	return first
}

func (c *Cluster) apply(ctx context.Context, kind facts.Resource, next *openreports.Report) error {
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	_, err = c.metadata.Resource(kind.GroupVersionResource).Namespace(next.Namespace).
		Patch(ctx, next.Name, types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: source, Force: new(true)})
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return ignoreNotFound(err)
}

func digestOf(report *openreports.Report) string {
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(report) // neither can fail
	return fmt.Sprintf("%.16x", digest.Sum(nil))
}

// newReport counts every finding, and lists the gravest. A ClusterReport has the same fields.
func newReport(objects []*Object) *openreports.Report {
	counts, listed := map[openreports.Result]int{}, map[openreports.Result][]openreports.ReportResult{}
	for _, object := range objects {
		for _, finding := range slices.Concat(object.Findings, object.Excepted) {
			result := resultOf(finding)
			if counts[result]++; counts[result] <= mostResults {
				listed[result] = append(listed[result], describe(finding, object.Reference))
			}
		}
	}
	next := &openreports.Report{
		Source:        source,
		Configuration: &openreports.ReportConfiguration{Limits: openreports.Limits{MaxResults: mostResults}},
		Summary:       openreports.ReportSummary{Fail: counts[resultFail], Error: counts[resultError], Warn: counts[resultWarn], Skip: counts[resultSkip]},
	}
	for _, result := range results {
		next.Results = append(next.Results, listed[result]...)
	}
	next.Results = next.Results[:min(len(next.Results), mostResults)]
	return next
}

func resultOf(finding engine.Finding) openreports.Result {
	switch {
	case finding.ExceptedBy != "":
		return resultSkip
	case finding.Failed:
		return resultError
	case finding.Action == engine.Deny:
		return resultFail
	default:
		return resultWarn
	}
}

func describe(finding engine.Finding, subject corev1.ObjectReference) openreports.ReportResult {
	properties := map[string]string{
		"action": string(finding.Action), "field": bounded(finding.Field.String()), "fix": bounded(finding.Fix), "exception": bounded(finding.ExceptedBy),
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return openreports.ReportResult{
		Source: source, Policy: finding.Rule, Result: resultOf(finding), Scored: finding.Action == engine.Deny,
		Subjects: []corev1.ObjectReference{subject}, Description: bounded(finding.Message), Properties: properties,
	}
}

// bounded measures text as it is stored, where JSON spells < as six bytes.
func bounded(text string) string {
	text = report.Plain(text)
	size := 0
	for i, r := range text {
		if size += len(string(r)); strings.ContainsRune(`<>&"\`, r) {
			size += len(`u003c`)
		}
		if size > longestText {
			return text[:i] + "…"
		}
	}
	return text
}
