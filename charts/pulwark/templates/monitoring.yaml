{{- $name := include "pulwark.fullname" . -}}
{{- $labels := include "pulwark.labels" . | fromYaml -}}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (dict) $labels .labels | toJson }}
spec:
  selector:
    matchLabels: {{ pick $labels "app.kubernetes.io/name" "app.kubernetes.io/instance" | toJson }}
  endpoints:
    - {port: metrics, path: /metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
{{- with .Values.metrics.alerts }}
{{- if .enabled }}
{{- $target := printf "namespace=%q, job=%q" $.Release.Namespace $name }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (dict) $labels .labels | toJson }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace "$target" $target | replace "$auditInterval" (toString $.Values.auditIntervalSeconds) | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{ merge (dict) $labels .labels | toJson }}
data:
  pulwark.json: |
    {{- $.Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
