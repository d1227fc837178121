# For both modules: the product and test/.
version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        pure-core:
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: net/http, desc: the core knows no HTTP}
            - {pkg: k8s.io/client-go, desc: the core knows no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the core knows no Kubernetes client}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
