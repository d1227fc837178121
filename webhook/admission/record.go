package admission

import (
	"context"
	"log/slog"
	"slices"

	"github.com/pulwark/pulwark/internal/engine"
)

// loggedFindings bounds a log line.
const loggedFindings = 50

type loggedFinding struct {
	Rule      string `json:"rule"`
	Action    string `json:"action"`
	Field     string `json:"field,omitempty"`
	Message   string `json:"message"`
	Exception string `json:"exception,omitempty"`
}

// record counts, logs and tells a decision that had a finding.
func (s *Server) record(request engine.Request, verdict engine.Verdict, outcome string) {
	var logged []loggedFinding
	for _, finding := range slices.Concat(verdict.Excepted, verdict.Findings) {
		action := string(finding.Action)
		if finding.ExceptedBy != "" {
			action = "excepted"
		}
		s.metrics.Findings.WithLabelValues(finding.Rule, action).Inc()
		if finding.Failed {
			s.metrics.RuleErrors.WithLabelValues(finding.Rule).Inc()
		}
		if len(logged) < loggedFindings {
			logged = append(logged, loggedFinding{finding.Rule, action, finding.Field.String(), finding.Message, finding.ExceptedBy})
		}
	}
	if len(logged) == 0 {
		return
	}
	s.log.LogAttrs(context.Background(), slog.LevelInfo, "decision",
		slog.String("verdict", outcome),
		slog.String("user", request.User()),
		slog.String("operation", request.Operation),
		slog.String("subject", request.Name().String()),
		slog.Bool("dryRun", request.DryRun()),
		slog.Any("findings", logged),
	)
	s.events.Record(request, verdict)
}
