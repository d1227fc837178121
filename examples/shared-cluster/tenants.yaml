# Two tenants. Each team, and the account that its Stacks run as, holds edit in its own namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {tier: tenant}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: deployer, namespace: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-team}
  - {kind: ServiceAccount, name: deployer, namespace: shop}
---
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels: {tier: tenant}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: deployer, namespace: billing}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team, namespace: billing}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: billing-team}
  - {kind: ServiceAccount, name: deployer, namespace: billing}
