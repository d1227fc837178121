{{- /* In templates/, since Helm never upgrades crds/. Kept on uninstall, and users' Policies with them. */ -}}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false") }}
{{- $_ := set $crd.metadata "labels" (include "pulwark.labels" $ | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
