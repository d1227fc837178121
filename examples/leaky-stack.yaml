# Refused by plaintext-secret and cross-namespace-ref.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: billing
  namespace: shop
spec:
  stack: acme/billing/prod
  projectRepo: https://git.example.com/acme/billing
  branch: main
  serviceAccountName: deployer
  envRefs:
    PULUMI_ACCESS_TOKEN:
      type: Literal
      literal: {value: pasted-here-by-mistake}
  secretsRef:
    dbPassword:
      type: Secret
      secret: {namespace: finance, name: database, key: password}
