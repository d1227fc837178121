# The chart fills in $target, which selects the release's replicas, and $auditInterval, in seconds.
groups:
  - name: pulwark
    rules:
      - alert: PulwarkDown
        expr: absent(up{$target} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Pulwark replica answers, so every request that its hooks match is refused.
      - alert: PulwarkRequestErrors
        expr: sum by (namespace, hook) (rate(pulwark_requests_total{$target, verdict="error"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.hook }} hook is refusing requests that it cannot judge. Pulwark's log names the cause.
      - alert: PulwarkSlow
        expr: histogram_quantile(0.99, sum by (namespace, hook, le) (rate(pulwark_request_duration_seconds_bucket{$target}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.hook }} hook takes over a second for more than 1% of requests.
      - alert: PulwarkRuleErrors
        expr: sum by (namespace, rule) (rate(pulwark_rule_errors_total{$target}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Rule {{ $labels.rule }} fails or times out. If it enforces, those requests are refused.
      - alert: PulwarkPolicyBroken
        expr: max by (namespace) (pulwark_policies_broken{$target}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A Policy does not load. kubectl get policies.pulwark.dev shows which, and why.
      - alert: PulwarkCertificateExpiring
        expr: min by (namespace) (pulwark_certificate_expiry_timestamp_seconds{$target} > 0) - time() < 7 * 86400
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The serving certificate expires within a week and has not been renewed.
      - alert: PulwarkAuditStale
        expr: time() - max by (namespace) (pulwark_audit_last_success_timestamp_seconds{$target}) > 3 * $auditInterval
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No audit has finished for three intervals, so reports and audit gauges are out of date.
