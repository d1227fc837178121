{{/* Names the Service, both webhook configurations, the Lease and most else. Suffixes must still fit in 63 characters. */}}
{{- define "pulwark.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-pulwark" .Release.Name) (contains "pulwark" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "pulwark.labels" -}}
app.kubernetes.io/name: pulwark
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The component keeps the pod of helm test out of the Service. */}}
{{- define "pulwark.selector" -}}
app.kubernetes.io/name: pulwark
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: webhook
{{- end -}}

{{/* The metadata of a namespaced object that bears the full name. */}}
{{- define "pulwark.metadata" -}}
name: {{ include "pulwark.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "pulwark.labels" . | nindent 2 }}
{{- end -}}

{{/* A JSON list of the names of all cluster-scoped objects. The hooks skip them, so that any install order works. */}}
{{- define "pulwark.clusterObjects" -}}
{{- $name := include "pulwark.fullname" . -}}
{{- list $name (print $name "-view") (print $name "-test") "policies.pulwark.dev" "exceptions.pulwark.dev" | toJson -}}
{{- end -}}

{{/* The annotations of both webhook configurations, as YAML; nothing if there are none. */}}
{{- define "pulwark.webhookAnnotations" -}}
{{- $annotations := deepCopy (.Values.webhook.annotations | default dict) -}}
{{- if eq .Values.certificate.mode "cert-manager" -}}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "pulwark.fullname" .)) -}}
{{- end -}}
{{- with $annotations }}{{ toYaml . }}{{ end -}}
{{- end -}}

{{/* Each mode has a Secret of its own, so that a change of mode never has two writers on one. */}}
{{- define "pulwark.certificateSecret" -}}
{{- $name := include "pulwark.fullname" . -}}
{{- get (dict "self" (print $name "-tls") "cert-manager" (print $name "-issued-tls") "secret" .Values.certificate.secretName) .Values.certificate.mode -}}
{{- end -}}

{{- define "pulwark.image" -}}
{{- with .Values.image -}}
{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
{{- end -}}

{{/* 80% of a limit in Mi or Gi: the rest is for what Go's collector does not count. */}}
{{- define "pulwark.goMemLimit" -}}
{{- $mebibytes := mul (regexFind "^[0-9]+" . | atoi) (ternary 1024 1 (hasSuffix "Gi" .)) -}}
{{- div (mul $mebibytes 4) 5 }}MiB
{{- end -}}

{{- define "pulwark.containerSecurityContext" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end -}}

{{- define "pulwark.policy" -}}
apiVersion: pulwark.dev/v1alpha1
kind: Policy
metadata:
  name: chart-values
spec:
  priority: -2147483648
  {{- pick .Values "profile" "maxMode" "unlabelled" "rules" "modules" | toYaml | nindent 2 }}
{{ end -}}
