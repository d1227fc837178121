---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: exceptions.pulwark.dev
spec:
  group: pulwark.dev
  names:
    categories:
    - pulwark
    kind: Exception
    listKind: ExceptionList
    plural: exceptions
    singular: exception
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.subjects[0].kind
      name: Kind
      type: string
    - jsonPath: .spec.subjects[0].namespace
      name: Namespace
      type: string
    - jsonPath: .spec.subjects[0].name
      name: Subject
      type: string
    - jsonPath: .spec.rules
      name: Rules
      type: string
    - jsonPath: .spec.expiresAt
      name: Expires
      type: string
    - jsonPath: .metadata.annotations.pulwark\.dev/author
      name: Author
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Exception lets named objects past the rules for a while.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ExceptionSpec says what is let through, why, and until when.
            properties:
              expiresAt:
                format: date-time
                type: string
              reason:
                minLength: 1
                type: string
              rules:
                description: 'The ids of the rules. Absent: all of them.'
                items:
                  type: string
                type: array
              subjects:
                items:
                  description: |-
                    Subject names Kubernetes objects or, by URN, Pulumi resources. In an Exception, * in
                    any field stands for any text and ? for one character.
                  properties:
                    kind:
                      description: A kind, or KIND.GROUP where two groups share one.
                      type: string
                    name:
                      type: string
                    namespace:
                      description: Absent for cluster-scoped objects.
                      type: string
                    urn:
                      type: string
                  type: object
                minItems: 1
                type: array
            required:
            - expiresAt
            - reason
            - subjects
            type: object
          status:
            description: ExceptionStatus tells `pulwark allow` when to return.
            properties:
              observedGeneration:
                description: The generation that the webhook has in force.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
