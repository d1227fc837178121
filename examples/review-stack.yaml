# Under policy.yaml it gains spec.refresh, and has to keep its team label.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: review
  namespace: shop
  labels:
    team: storefront
spec:
  stack: acme/web/review
  projectRepo: https://git.example.com/acme/web
  branch: review
  serviceAccountName: deployer
