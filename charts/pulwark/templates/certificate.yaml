{{- $name := include "pulwark.fullname" . -}}
{{- if eq .Values.certificate.mode "self" }}
# Pulwark fills this in. The chart holds it so that uninstalling removes the key.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "pulwark.certificateSecret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pulwark.labels" . | nindent 4 }}
{{- else if eq .Values.certificate.mode "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "pulwark.certificateSecret" . }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {{ .Values.certificate.issuerRef | default (dict "name" $name) | toJson }}
{{- if not .Values.certificate.issuerRef }}
---
# A lasting authority signs the certificate, so that a renewal leaves the caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pulwark.labels" . | nindent 4 }}
spec:
  secretName: {{ $name }}-ca
  isCA: true
  commonName: pulwark-ca
  duration: 87600h0m0s
  # With the key kept, what the old authority signed is still good under the renewed one.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-root
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "pulwark.labels" . | nindent 4 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
