{{- $name := include "pulwark.fullname" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "pulwark.labels" . | nindent 4 }}
rules:
  # The facts that built-in rules read. Those that the view role holds are repeated here, because
  # that role is empty until the controller manager has filled it.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims, persistentvolumes, pods, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [pulumi.com]
    resources: [programs, stacks]
    verbs: [get, list, watch]
  - apiGroups: [auto.pulumi.com]
    resources: [updates, workspaces]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [buckets, externalartifacts, gitrepositories, helmcharts, helmrepositories, ocirepositories]
    verbs: [get, list, watch]
  {{- range .Values.read }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list, watch]
  {{- end }}
  - apiGroups: [authorization.k8s.io]
    resources: [selfsubjectaccessreviews, subjectaccessreviews]
    verbs: [create]
  # Our own kinds.
  - apiGroups: [pulwark.dev]
    resources: [exceptions, policies]
    verbs: [get, list, watch]
  - apiGroups: [pulwark.dev]
    resources: [exceptions/status, policies/status]
    verbs: [patch, update]
  - apiGroups: [pulwark.dev]
    resources: [exceptions]
    verbs: [delete]
  # Where findings go.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [openreports.io]
    resources: [clusterreports, reports]
    verbs: [get, list, watch, create, patch, update, delete]
  # For the caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
{{- range $binding, $role := dict $name $name (print $name "-view") "view" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $binding }}
  labels:
    {{- include "pulwark.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "pulwark.certificateSecret" . | quote }}]
    {{- if eq .Values.certificate.mode "self" }}
    # Create and patch let a server-side apply bring back this one Secret if it is deleted.
    verbs: [get, update, create, patch]
    {{- else }}
    verbs: [get]
    {{- end }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "pulwark.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
