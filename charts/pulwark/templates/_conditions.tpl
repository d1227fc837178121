{{/*
The CEL by which the API server decides what to send us. An error in it refuses the request, so
every field is read as an optional. Each expression puts its cheapest test first.
*/}}

{{/* The token names a workspace pod. */}}
{{- define "pulwark.cel.run" -}}
request.userInfo.?extra[?'authentication.kubernetes.io/pod-name'].orValue([]).exists(pod, pod.matches('.-workspace-[0-9]+$'))
{{- end -}}

{{- define "pulwark.cel.manager" -}}
matches('^(pulumi-kubernetes(-[0-9a-f]{8})?|pulumi-resource-kubernetes)([.]exe)?$')
{{- end -}}

{{/* The request is the Pulumi provider's. */}}
{{- define "pulwark.cel.pulumi" -}}
(object != null && request.?options.?fieldManager.orValue('') != '' && (request.options.fieldManager.{{ include "pulwark.cel.manager" . }}
  || request.options.fieldManager == object.?metadata.?annotations[?'pulumi.com/patchFieldManager'].orValue('')))
{{- end -}}

{{/* A controller writes what it copied from an owner or a Service. */}}
{{- define "pulwark.cel.copied" -}}
(request.resource.resource in ['endpoints', 'endpointslices']
  || request.operation == 'CREATE' && object.?metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)))
{{- end -}}

{{/* A label or an annotation, given as "labels KEY", differs between the old object and the new. */}}
{{- define "pulwark.cel.changes" -}}
{{- $path := printf ".?metadata.?%s[?'%s'].orValue('-')" (first (splitList " " .)) (last (splitList " " .)) -}}
object{{ $path }} != (oldObject == null ? '-' : oldObject{{ $path }})
{{- end -}}

{{/* The old object is labelled, or Pulumi's. */}}
{{- define "pulwark.cel.kept" -}}
(!(request.resource.resource in ['endpoints', 'endpointslices']) && oldObject.?metadata.?labels[?'pulwark.dev/protect'].hasValue()
  || oldObject.?metadata.?managedFields.orValue([]).exists(entry, entry.?manager.orValue('').{{ include "pulwark.cel.manager" . }})
  || (oldObject.?metadata.?labels[?'pulwark.dev/managed'].orValue('') == 'true'
      || oldObject.?metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'pulumi'
      || oldObject.?metadata.?annotations[?'pulumi.com/autonamed'].orValue('') == 'true'
      || oldObject.?metadata.?annotations[?'pulumi.com/patchFieldManager'].hasValue())
    && !(request.resource.resource in ['endpoints', 'endpointslices'])
    && !oldObject.?metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)))
{{- end -}}

{{- define "pulwark.cel.ourKinds" -}}
request.resource.group in ['pulumi.com', 'auto.pulumi.com', 'pulwark.dev']
{{- end -}}

{{/* What the main validating hook gets. */}}
{{- define "pulwark.cel.validate" -}}
{{ include "pulwark.cel.ourKinds" . }}
|| {{ include "pulwark.cel.run" . }}
|| (request.operation == 'DELETE'
  ? oldObject != null && (request.resource.resource in ['namespaces', 'customresourcedefinitions'] || {{ include "pulwark.cel.kept" . }})
  : {{ include "pulwark.cel.pulumi" . }} || {{ include "pulwark.cel.changes" "labels pulwark.dev/protect" }} && !{{ include "pulwark.cel.copied" . }})
{{- end -}}

{{/* What the mutating hook gets. */}}
{{- define "pulwark.cel.mutate" -}}
{{ include "pulwark.cel.ourKinds" . }}
|| {{ include "pulwark.cel.run" . }}
|| {{ include "pulwark.cel.pulumi" . }}
|| ({{ include "pulwark.cel.changes" "labels pulwark.dev/managed" }} || {{ include "pulwark.cel.changes" "annotations pulwark.dev/stack" }})
  && !{{ include "pulwark.cel.copied" . }}
{{- end -}}

{{/*
What no hook gets, so that nothing can wedge: the break-glass group, Pulwark's own objects, and
Pulumi's writes to kube-system. A workspace pod has these only from a trusted namespace. This is
not a namespace selector, which would exempt workspace pods too, and which AKS rewrites.
*/}}
{{- define "pulwark.cel.skipped" -}}
('pulwark:break-glass' in request.userInfo.?groups.orValue([])
  || request.?namespace.orValue('') == {{ .Release.Namespace | squote }}
  || request.resource.resource == 'namespaces' && request.?name.orValue('') == {{ .Release.Namespace | squote }}
  || request.?name.orValue('') in {{ include "pulwark.clusterObjects" . }} && request.resource.resource in
    ['clusterroles', 'clusterrolebindings', 'customresourcedefinitions', 'priorityclasses']
  || request.?namespace.orValue('') == 'kube-system' && !({{ include "pulwark.cel.ourKinds" . }})
    && ({{ include "pulwark.cel.pulumi" . }} || {{ include "pulwark.cel.run" . }}
      || request.operation == 'DELETE' && oldObject != null && oldObject.?metadata.?labels[?'pulwark.dev/protect'].orValue('') != 'true'
        && !(request.resource.resource in ['persistentvolumeclaims', 'statefulsets', 'namespaces'])))
&& (!{{ include "pulwark.cel.run" . }}
  || {{ .Values.trustedNamespaces | default list | toJson }}.exists(name, request.userInfo.username.startsWith('system:serviceaccount:' + name + ':')))
{{- end -}}

{{/* One entry of a configuration's webhooks. It takes root, name, path, rules and condition. */}}
{{- define "pulwark.hook" -}}
- name: {{ .name }}.pulwark.dev
  admissionReviewVersions: [v1]
  failurePolicy: Fail
  matchPolicy: Equivalent
  sideEffects: NoneOnDryRun
  timeoutSeconds: {{ .root.Values.webhook.timeoutSeconds }}
  clientConfig:
    service:
      name: {{ include "pulwark.fullname" .root }}
      namespace: {{ .root.Release.Namespace | quote }}
      port: {{ .root.Values.webhook.port }}
      path: {{ .path }}
  matchConditions:
    - name: ours-to-judge
      expression: |-
        ({{ .condition | indent 8 | trim }})
        && !({{ include "pulwark.cel.skipped" .root | indent 8 | trim }})
{{- end -}}
