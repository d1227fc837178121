{{- $name := include "pulwark.fullname" . -}}
{{- $files := merge (dict "chart-values.yaml" (include "pulwark.policy" .)) (.Values.policyFiles | default dict) -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
data:
  {{- toYaml $files | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    {{- if .Values.hostNetwork }}
    # A node's ports fit one replica, and there may be no node to spare.
    rollingUpdate: {maxSurge: 1, maxUnavailable: {{ min 1 (sub .Values.replicas 1) }}}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "pulwark.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "pulwark.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/policy" (toJson $files | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default $name }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 35 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.podSecurityContext }}
      securityContext: {{ toJson . }}
      {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "pulwark.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        - name: pulwark
          image: {{ include "pulwark.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --policy=/etc/pulwark
            - --namespace={{ .Release.Namespace }}
            - --name={{ $name }}
            - --port={{ .Values.webhook.port }}
            - --metrics-address=:{{ .Values.metrics.port }}
            - --health-address=:{{ .Values.health.port }}
            - --cert-mode={{ ternary "self" "external" (eq .Values.certificate.mode "self") }}
            - --cert-secret={{ include "pulwark.certificateSecret" . }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            - --audit-interval={{ .Values.auditIntervalSeconds }}s
            - --max-exception-duration={{ .Values.maxExceptionDuration }}
          {{- with dig "limits" "memory" "" (.Values.resources | default dict) }}
          env:
            - {name: GOMEMLIMIT, value: {{ include "pulwark.goMemLimit" . }}}
          {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.webhook.port }}, protocol: TCP}
            - {name: metrics, containerPort: {{ .Values.metrics.port }}, protocol: TCP}
            - {name: health, containerPort: {{ .Values.health.port }}, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with .Values.resources }}
          resources: {{ toJson . }}
          {{- end }}
          securityContext:
            {{- include "pulwark.containerSecurityContext" . | nindent 12 }}
          volumeMounts:
            - {name: policy, mountPath: /etc/pulwark, readOnly: true}
      volumes:
        - name: policy
          configMap: {name: {{ $name }}}
{{- if and .Values.podDisruptionBudget.enabled (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "pulwark.selector" . | nindent 6 }}
{{- end }}
{{- if not .Values.priorityClassName }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ $name }}
  labels:
    {{- include "pulwark.labels" . | nindent 4 }}
value: 1000000000
description: Requests that Pulwark's hooks match are refused while it is not running.
{{- end }}
