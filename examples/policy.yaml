# Sets a default for new Stacks, and adds a rule.
apiVersion: pulwark.dev/v1alpha1
kind: Policy
metadata:
  name: house-rules
spec:
  rules:
    stack-defaults:
      parameters: {refresh: true}
  modules:
    require_team.rego: |
      package acme.require_team

      deny contains {
        "msg": "the Stack belongs to no team",
        "field": "metadata.labels.team",
        "fix": "Label it with the team that answers for it",
      } if {
        not input.review.object.metadata.labels.team
      }
