{{- /*
helm test creates a Namespace as Pulumi would, as a dry run. That passes only if the API server can
call the hooks, and the label that comes back shows that it did.
*/ -}}
{{- $name := print (include "pulwark.fullname" .) "-test" -}}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" -}}
{{- $first := merge (dict "helm.sh/hook-weight" "-1") $hook -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  annotations: {{ toJson $first }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  annotations: {{ toJson $first }}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  annotations: {{ toJson $first }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  annotations: {{ toJson $hook }}
spec:
  serviceAccountName: {{ $name }}
  restartPolicy: Never
  securityContext: {{ merge (dict) .Values.podSecurityContext (dict "runAsUser" 65532) | toJson }}
  {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  containers:
    - name: kubectl
      image: {{ .Values.test.image | quote }}
      command: [kubectl]
      args:
        - create
        - namespace
        - {{ $name }}-run
        - --dry-run=server
        - --field-manager=pulumi-kubernetes
        - --output=jsonpath={.metadata.labels.pulwark\.dev/managed}
        - --allow-missing-template-keys=false
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 128Mi}
      securityContext:
        {{- include "pulwark.containerSecurityContext" . | nindent 8 }}
