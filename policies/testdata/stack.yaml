# A Stack from before Pulwark that breaks every rule that the operator lets it.
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: api, namespace: legacy, uid: stack-uid, labels: {team: shop}}
spec:
  stack: acme/api/prod
  destroyOnFinalize: true
  backend: postgres://app:hunter2@db.test/state
  projectRepo: https://dev:hunter2@evil.test/api
  gitAuthSecret: git
  gitAuth:
    basicAuth:
      userName: {type: Secret, secret: {name: git, key: user}}
      password: {type: Secret, secret: {name: git, key: pass}}
  accessTokenSecret: pulumi
  envs: [settings]
  envSecrets: [cloud]
  envRefs:
    DB_PASSWORD: {type: Literal, literal: {value: hunter2}}
    PULUMI_OPTION_IGNORE_PROTECT: {type: Literal, literal: {value: "true"}}
    TOKEN: {type: Secret, secret: {name: api, key: token}}
  config:
    db: {url: "mysql://app:hunter2@db.test/orders"}
  secrets: {password: hunter2}
  secretsRef:
    inline: {type: Literal, literal: {value: hunter2}}
    mounted: {type: Secret, secret: {name: db, key: password}}
  prerequisites: [{name: network}]
  updateTemplate:
    spec: {replace: ["urn:pulumi:prod::api::aws:s3/bucket:Bucket::logs"]}
  workspaceTemplate:
    metadata: {labels: {pulwark.dev/protect: maybe}}
    spec:
      image: evil.test/runner
      securityProfile: baseline
      env: [{name: DB_PASSWORD, value: hunter2-too}]
      envFrom: [{prefix: PULUMI_OPTION_, secretRef: {name: flags}}]
      stacks: [{name: acme/api/dev, config: [{key: a, value: hunter2, secret: true}]}]
      podTemplate:
        spec:
          hostNetwork: true
          containers:
            - name: pulumi
              ports: [{containerPort: 80, hostPort: 80}]
              securityContext: {runAsUser: 0, capabilities: {add: [SYS_ADMIN], drop: [NET_RAW]}}
          volumes:
            - {name: root, hostPath: {path: /}}
            - {name: code, gitRepo: {repository: "https://evil.test/code"}}
            - {name: tools, image: {reference: evil.test/tools}}
            - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {dataSourceRef: {namespace: bank}}}}}
status:
  lastUpdate: {type: up, state: succeeded, permalink: "https://app.pulumi.com/acme/api/prod/updates/7"}
  outputs: {url: "https://api.test"}
