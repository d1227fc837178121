# Admitted: its credentials come from a Secret in its own namespace.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: web
  namespace: shop
spec:
  stack: acme/web/prod
  projectRepo: https://git.example.com/acme/web
  branch: main
  serviceAccountName: deployer
  envRefs:
    PULUMI_ACCESS_TOKEN:
      type: Secret
      secret: {name: pulumi, key: token}
    AWS_REGION:
      type: Literal
      literal: {value: eu-west-1}
