# The least that makes the API server serve the operator's Workspace kind: it validates and prunes nothing.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workspaces.auto.pulumi.com
spec:
  group: auto.pulumi.com
  names: {kind: Workspace, plural: workspaces}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
