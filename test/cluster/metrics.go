package cluster

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Metrics are samples in Prometheus's text format.
type Metrics string

// Metrics scrapes the replica.
func (r *Replica) Metrics(ctx context.Context) (Metrics, error) {
	text, err := fetch(ctx, "http://"+r.MetricsAddress+"/metrics")
	return Metrics(text), err
}

// Metrics scrapes every running replica.
func (w *Webhook) Metrics(ctx context.Context) (Metrics, error) {
	var all Metrics
	for _, replica := range w.Replicas() {
		metrics, err := replica.Metrics(ctx)
		if err != nil {
			return "", err
		}
		all += metrics
	}
	return all, nil
}

// Sum adds up the samples of a metric that carry all the labels, each written as name="value".
func (m Metrics) Sum(metric string, labels ...string) float64 {
	var sum float64
	for line := range strings.Lines(string(m)) {
		if !strings.HasPrefix(line, metric+"{") && !strings.HasPrefix(line, metric+" ") {
			continue
		}
		if slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			continue
		}
		fields := strings.Fields(line)
		if value, err := strconv.ParseFloat(fields[len(fields)-1], 64); err == nil {
			sum += value
		}
	}
	return sum
}
