# For promtool test rules. Time starts at zero, with a sample a minute.
rule_files: [rules.json]
tests:
  - name: good health, with denials, a follower and a replica that is starting
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark", pod="a"}'
        values: 1x40
      - series: 'up{namespace="pulwark-system", job="pulwark", pod="b"}'
        values: 0x40
      - series: 'pulwark_requests_total{namespace="pulwark-system", job="pulwark", hook="validate", verdict="denied"}'
        values: 0+100x40
      - series: 'pulwark_requests_total{namespace="pulwark-system", job="pulwark", hook="validate", verdict="error"}'
        values: 0 1x39
      - series: 'pulwark_request_duration_seconds_bucket{namespace="pulwark-system", job="pulwark", hook="validate", le="1"}'
        values: 0+100x40
      - series: 'pulwark_request_duration_seconds_bucket{namespace="pulwark-system", job="pulwark", hook="validate", le="2"}'
        values: 0+100x40
      - series: 'pulwark_request_duration_seconds_bucket{namespace="pulwark-system", job="pulwark", hook="validate", le="+Inf"}'
        values: 0+100x40
      - series: 'pulwark_rule_errors_total{namespace="pulwark-system", job="pulwark", rule="mine"}'
        values: 0 1x39
      - series: 'pulwark_policies_broken{namespace="pulwark-system", job="pulwark"}'
        values: 0x40
      - series: 'pulwark_certificate_expiry_timestamp_seconds{namespace="pulwark-system", job="pulwark", pod="a"}'
        values: 7776000x40
      - series: 'pulwark_certificate_expiry_timestamp_seconds{namespace="pulwark-system", job="pulwark", pod="b"}'
        values: 0x40
      - series: 'pulwark_audit_last_success_timestamp_seconds{namespace="pulwark-system", job="pulwark", pod="a"}'
        values: 0+60x40
      - series: 'pulwark_audit_last_success_timestamp_seconds{namespace="pulwark-system", job="pulwark", pod="b"}'
        values: 0x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: []

  - name: no replica answers
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark"}'
        values: 0x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PulwarkDown"}', value: 1}]

  - name: requests cannot be judged
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark"}'
        values: 1x40
      - series: 'pulwark_requests_total{namespace="pulwark-system", job="pulwark", hook="validate", verdict="error"}'
        values: 0+1x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PulwarkRequestErrors"}', value: 1}]

  - name: one request in twenty is slow
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark"}'
        values: 1x40
      - series: 'pulwark_request_duration_seconds_bucket{namespace="pulwark-system", job="pulwark", hook="validate", le="1"}'
        values: 0+95x40
      - series: 'pulwark_request_duration_seconds_bucket{namespace="pulwark-system", job="pulwark", hook="validate", le="2"}'
        values: 0+100x40
      - series: 'pulwark_request_duration_seconds_bucket{namespace="pulwark-system", job="pulwark", hook="validate", le="+Inf"}'
        values: 0+100x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PulwarkSlow"}', value: 1}]

  - name: a rule keeps failing
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark"}'
        values: 1x40
      - series: 'pulwark_rule_errors_total{namespace="pulwark-system", job="pulwark", rule="mine"}'
        values: 0+1x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PulwarkRuleErrors"}', value: 1}]

  - name: a Policy does not load
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark"}'
        values: 1x40
      - series: 'pulwark_policies_broken{namespace="pulwark-system", job="pulwark"}'
        values: 1x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PulwarkPolicyBroken"}', value: 1}]

  - name: the certificate has a day left
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark"}'
        values: 1x40
      - series: 'pulwark_certificate_expiry_timestamp_seconds{namespace="pulwark-system", job="pulwark"}'
        values: 86400x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PulwarkCertificateExpiring"}', value: 1}]

  - name: audit has stopped
    interval: 1m
    input_series:
      - series: 'up{namespace="pulwark-system", job="pulwark"}'
        values: 1x40
      - series: 'pulwark_audit_last_success_timestamp_seconds{namespace="pulwark-system", job="pulwark"}'
        values: 60x40
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="PulwarkAuditStale"}', value: 1}]
