apiVersion: v1
kind: Service
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "pulwark.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.webhook.port }}, targetPort: webhook, protocol: TCP}
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics, protocol: TCP}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "pulwark.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ .Values.webhook.port }}, protocol: TCP}]
      {{- with .Values.networkPolicy.webhookFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports: [{port: {{ .Values.metrics.port }}, protocol: TCP}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  egress: {{ toJson .Values.networkPolicy.egress }}
{{- end }}
