# A tenant's Stack that passes policies.yaml.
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
  envRefs:
    PULUMI_ACCESS_TOKEN:
      type: Secret
      secret: {name: pulumi, key: token}
  workspaceTemplate:
    spec:
      image: pulumi/pulumi:3.202.0-nonroot
