# Namespace editors may write the operator's kinds, as they may once the operator is installed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pulumi-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [pulumi.com, auto.pulumi.com]
    resources: [stacks, programs, workspaces, updates]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# The account that tests use to play the operator. It may not read Secrets,
# so no rule can lean on the operator's own rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pulumi-operator
rules:
  - apiGroups: [pulumi.com, auto.pulumi.com]
    resources: ["*"]
    verbs: ["*"]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: ["*"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pulumi-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pulumi-operator}
subjects:
  - {kind: ServiceAccount, namespace: pulumi-system, name: controller}
