package audit

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pulwark/pulwark/internal/engine"
	"github.com/pulwark/pulwark/internal/report"
)

// gauges export the last audit whole, so that no scrape sees half of one. A replica that does not
// lead exports only a time of zero.
type gauges struct {
	findings, objects, lastSuccess *prometheus.Desc

	last atomic.Pointer[[]prometheus.Metric]
}

func newGauges() *gauges {
	g := &gauges{
		findings:    prometheus.NewDesc("pulwark_audit_findings", "Findings of the last audit, by rule and action.", []string{"rule", "action"}, nil),
		objects:     prometheus.NewDesc("pulwark_audit_objects", "Objects in the last audit, by level.", []string{"level"}, nil),
		lastSuccess: prometheus.NewDesc("pulwark_audit_last_success_timestamp_seconds", "When the last audit finished.", nil, nil),
	}
	g.clear()
	return g
}

// Describe implements prometheus.Collector.
func (g *gauges) Describe(to chan<- *prometheus.Desc) {
	to <- g.findings
	to <- g.objects
	to <- g.lastSuccess
}

// Collect implements prometheus.Collector.
func (g *gauges) Collect(to chan<- prometheus.Metric) {
	for _, metric := range *g.last.Load() {
		to <- metric
	}
}

func (g *gauges) clear() { g.last.Store(&[]prometheus.Metric{gauge(g.lastSuccess, 0)}) }

func (g *gauges) set(outcome *Outcome, lastSuccess int64) {
	const excepted = "excepted"
	findings, levels := map[[2]string]int64{}, map[report.Level]int64{}
	for _, object := range outcome.Objects {
		levels[report.Level(object.Level)]++
		for _, finding := range object.Findings {
			findings[[2]string{finding.Rule, string(finding.Action)}]++
		}
		for _, finding := range object.Excepted {
			findings[[2]string{finding.Rule, excepted}]++
		}
	}
	metrics := []prometheus.Metric{gauge(g.lastSuccess, lastSuccess)}
	for _, level := range []report.Level{report.Protected, report.Guarded, report.Disposable} {
		metrics = append(metrics, gauge(g.objects, levels[level], string(level)))
	}
	for _, rule := range outcome.rules {
		for _, action := range []string{string(engine.Deny), string(engine.Warn), string(engine.Audit), excepted} {
			metrics = append(metrics, gauge(g.findings, findings[[2]string{rule.ID, action}], rule.ID, action))
		}
	}
	g.last.Store(&metrics)
}

func gauge(description *prometheus.Desc, value int64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
}
