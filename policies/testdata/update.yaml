# What the operator makes of stack.yaml.
apiVersion: auto.pulumi.com/v1alpha1
kind: Update
metadata:
  name: api-1a2b
  namespace: legacy
  labels: {pulumi.com/component: stack, pulumi.com/stack-name: api}
  ownerReferences:
    - {apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, name: api, uid: workspace-uid, controller: true}
    - {apiVersion: pulumi.com/v1, kind: Stack, name: api, uid: stack-uid}
spec:
  workspaceName: api
  stackName: acme/api/prod
  type: up
  refresh: false
  message: Initial stack update
  replace: ["urn:pulumi:prod::api::aws:s3/bucket:Bucket::logs"]
