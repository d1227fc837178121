// Package metrics declares what Pulwark exports to Prometheus. No label takes its values from
// requests, so the number of series is bounded by the number of rules.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics are those of one replica.
type Metrics struct {
	Requests, Findings, RuleErrors, PolicyLoads *prometheus.CounterVec
	Duration                                    *prometheus.HistogramVec
	BrokenPolicies, OpenExceptions              prometheus.Gauge
}

// New registers the metrics. certificateExpiry gives a Unix time, or 0 before there is a certificate.
func New(registry prometheus.Registerer, certificateExpiry func() float64) *Metrics {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "pulwark_certificate_expiry_timestamp_seconds", Help: "When the serving certificate expires.",
	}, certificateExpiry)
	m := &Metrics{
		Requests:    counter("pulwark_requests_total", "Admission requests, by hook and verdict.", "hook", "verdict"),
		Findings:    counter("pulwark_findings_total", "Findings in admission, by rule and action.", "rule", "action"),
		RuleErrors:  counter("pulwark_rule_errors_total", "Evaluations that failed or were cut off, by rule.", "rule"),
		PolicyLoads: counter("pulwark_policy_loads_total", "Loads of the policy set, by result.", "result"),
		Duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "pulwark_request_duration_seconds", Help: "Time to answer an admission request.",
			Buckets: []float64{.0001, .0002, .00035, .0005, .00075, .001, .0015, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10},
		}, []string{"hook"}),
		BrokenPolicies: with.NewGauge(prometheus.GaugeOpts{Name: "pulwark_policies_broken", Help: "Policies, and policy files, that do not load."}),
		OpenExceptions: with.NewGauge(prometheus.GaugeOpts{Name: "pulwark_open_exceptions", Help: "Exceptions in force."}),
	}
	// A series that starts at zero lets rate() see its first event.
	for _, hook := range []string{"validate", "mutate"} {
		for _, verdict := range []string{"allowed", "denied", "error"} {
			m.Requests.WithLabelValues(hook, verdict)
		}
	}
	m.PolicyLoads.WithLabelValues("ok")
	m.PolicyLoads.WithLabelValues("error")
	return m
}
