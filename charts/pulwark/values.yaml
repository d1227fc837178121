# docs/install.md describes every value.

# These five become a Policy of the lowest priority, so any Policy in the cluster overrides them.
profile: baseline # or restricted, for clusters that tenants share
maxMode: enforce # warn or audit caps every rule, for a roll-out
unlabelled: guarded # or disposable, for a development cluster
# By rule id: a mode, or {mode: ..., parameters: {...}}.
rules: {}
# Rego source by file name.
modules: {}
# More for --policy, by file name: Gatekeeper's templates and Constraints, data.yaml, Policies.
policyFiles: {}

# Kinds that Pulwark may read beyond the view role, such as
# [{apiGroups: [postgresql.cnpg.io], resources: [clusters]}].
read: []
# Namespaces whose workspace pods may manage Pulwark itself and kube-system unchecked.
trustedNamespaces: []
maxExceptionDuration: 720h
auditIntervalSeconds: 300 # 0 switches audits off

image:
  # The name in the archive from make dist. After make push, name your registry.
  repository: localhost/pulwark
  tag: "" # the chart's appVersion
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

webhook:
  port: 9443 # private GKE clusters need 10250
  timeoutSeconds: 10
  # Added to both webhook configurations.
  annotations: {}

certificate:
  mode: self # or cert-manager, or secret
  # For cert-manager. Empty, the chart makes an authority of its own.
  issuerRef: {}
  # For secret: one with tls.crt, tls.key and ca.crt, in the release's namespace.
  secretName: ""

replicas: 2
# A stopping replica serves this long, while the Service stops sending to it.
shutdownDelaySeconds: 5
resources:
  requests: {cpu: 100m, memory: 128Mi}
  # GOMEMLIMIT is 80% of this. There is no CPU limit, since throttling would delay every write that is judged.
  limits: {memory: 256Mi}
# Empty, the chart makes a class with the highest priority open to users.
priorityClassName: ""
podDisruptionBudget:
  enabled: true
hostNetwork: false
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty, replicas prefer different nodes and zones.
topologySpreadConstraints: []
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
fullnameOverride: ""

networkPolicy:
  enabled: true
  # NetworkPolicy peers. Empty admits all, as the API server's address differs from cluster to cluster.
  webhookFrom: []
  metricsFrom: []
  # Egress rules. Pulwark calls only the API server.
  egress: [{}]

health:
  port: 8081
metrics:
  port: 8080
  # The first two need the Prometheus operator's CRDs.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

test:
  # Run by helm test.
  image: registry.k8s.io/kubectl:v1.34.3
