apiVersion: v2
name: pulwark
description: An admission webhook that refuses the Pulumi change that would destroy a stack, leak a secret or lose data
type: application
version: 0.1.0
appVersion: 0.1.0
# The hooks filter with match conditions, which are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [pulumi, admission, policy, rego]
