{{- define "pulwark.webhookMetadata" -}}
name: {{ include "pulwark.fullname" . }}
labels:
  {{- include "pulwark.labels" . | nindent 2 }}
{{- with include "pulwark.webhookAnnotations" . }}
annotations:
  {{- . | nindent 2 }}
{{- end }}
{{- end -}}

{{- /* No request matches two entries: the client would see only one of their denials. */ -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "pulwark.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- include "pulwark.hook" (dict "root" . "name" "validate" "path" "/validate" "condition" (printf "request.?subResource.orValue('') == '' ? (%s) : %s" (include "pulwark.cel.validate" .) (include "pulwark.cel.run" .))) | nindent 2 }}
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: ["*"], scope: "*"}

  {{- /* In a protected Namespace, also what is not Pulumi's but holds data. */}}
  {{- $deleted := "request.operation == 'DELETE' && oldObject != null && (request.resource.resource in ['persistentvolumeclaims', 'statefulsets'] || request.resource.group.contains('.') && !request.resource.group.endsWith('.k8s.io') && !oldObject.?metadata.?ownerReferences.hasValue())" }}
  {{- $adopted := "request.operation == 'UPDATE' && [object, oldObject].map(claim, claim.?metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Pod')) == [true, false]" }}
  {{- include "pulwark.hook" (dict "root" . "name" "protected-namespaces" "path" "/validate" "condition" (printf "(%s\n|| %s)\n&& !(%s)" $deleted $adopted (include "pulwark.cel.validate" .))) | nindent 2 }}
    namespaceSelector:
      matchLabels: {pulwark.dev/protect: "true"}
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [DELETE], scope: Namespaced}
      - {apiGroups: [""], apiVersions: ["*"], resources: [persistentvolumeclaims], operations: [UPDATE], scope: Namespaced}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "pulwark.webhookMetadata" . | nindent 2 }}
webhooks:
  {{- include "pulwark.hook" (dict "root" . "name" "mutate" "path" "/mutate" "condition" (include "pulwark.cel.mutate" .)) | nindent 2 }}
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE], scope: "*"}
