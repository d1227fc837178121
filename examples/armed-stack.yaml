# Admitted with a warning. Deleting it would destroy its resources, so stack-destroy refuses that.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: api
  namespace: shop
spec:
  stack: acme/api/prod
  projectRepo: https://git.example.com/acme/api
  branch: main
  serviceAccountName: deployer
  destroyOnFinalize: true
