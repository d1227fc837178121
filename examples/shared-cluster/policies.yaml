# For the whole cluster: Stacks live only in the tenants' home namespaces.
apiVersion: pulwark.dev/v1alpha1
kind: Policy
metadata:
  name: homes
spec:
  rules:
    stack-namespace:
      parameters: {allowed: [shop, billing]}
---
# For every tenant.
apiVersion: pulwark.dev/v1alpha1
kind: Policy
metadata:
  name: tenants
spec:
  namespaceSelector:
    matchLabels: {tier: tenant}
  profile: restricted
  rules:
    service-account:
      parameters: {allowed: [deployer]}
    allowed-source:
      parameters:
        repos: ["https://git.example.com/acme/*"]
        backends: ["https://api.pulumi.com"]
        images: ["pulumi/pulumi"]
        types: ["kubernetes:*", "random:*"]
---
# For one tenant, whose Stacks may also deploy to shop-staging and the like.
apiVersion: pulwark.dev/v1alpha1
kind: Policy
metadata:
  name: shop
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: shop}
  priority: 10
  rules:
    target-namespace:
      parameters: {allowed: ["shop-*"]}
