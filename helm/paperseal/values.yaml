# The chart runs paperseal's services. Kafka, S3, PostgreSQL and the secrets are yours: see docs/production.md.

image:
  # Built from the Dockerfile. The tag defaults to the chart's appVersion.
  repository: paperseal
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

kafka:
  bootstrap: ""
  topicPrefix: paperseal.
  # Fixed for the life of the deployment. It is the most ledgers, projectors and monitors that can have work.
  partitions: 6
  # Can grow. It is the most pods of one stage that can have work.
  taskPartitions: 24
  replicas: 3
  tls: true
  # Or SCRAM-SHA-256, or PLAIN.
  mechanism: SCRAM-SHA-512
  # Holds ca.crt. Leave it empty if a public authority signed the brokers' certificates.
  caSecret: ""
  # Holds a password under each service's name. A service's user is the topic prefix and its name.
  passwordsSecret: paperseal-kafka
  # Holds username and password. Only the set-up job gets it.
  adminSecret: paperseal-kafka-admin
  # Other ways to log in. Leave the two above empty if these take their place. "setup" is the set-up job.
  # Holds SERVICE.pem and setup.pem: each a key and its certificate.
  certificatesSecret: ""
  # Holds SERVICE.properties and setup.properties: any librdkafka settings, such as an API key or an OAuth client.
  configSecret: ""
  # The names in ACLs, by service and for backup and admin, where they are not the topic prefix and the name.
  principals: {}
  manageAcls: true

store:
  # s3://BUCKET/PREFIX
  url: ""
  # Where the documents' keys go instead, if that bucket keeps old versions: another s3://BUCKET/PREFIX that does not.
  keysUrl: ""
  endpoint: ""
  # The bucket's. With an endpoint of your own it may be left empty, and is then us-east-1.
  region: ""
  allowHttp: false
  # Holds ca.crt, if no public authority signed the endpoint's certificate.
  caSecret: ""
  # AES256, aws:kms, aws:kms:dsse, or empty for the bucket's default. MinIO takes these only with a key service.
  encryption: ""
  kmsKeyId: ""
  # Holds SERVICE.accessKeyId and SERVICE.secretAccessKey for each service. Leave it empty for workload identities.
  secret: paperseal-s3

database:
  host: ""
  port: 5432
  name: paperseal
  # The writer owns the views, and search owns its index. Every other service only reads.
  writer: paperseal
  reader: paperseal_reader
  search: paperseal_search
  # Holds the passwords, as writer, reader and search.
  secret: paperseal-database
  sslMode: verify-full
  # Holds ca.crt. Leave it empty if a public authority signed the server's certificate.
  caSecret: ""

# Holds policy.toml, trust.json and, if you have witnesses, witnesses.toml.
filesConfigMap: paperseal-files
# Holds ROLE.pem for each service that signs, and content.key. A pod is given only those that it needs.
keysSecret: paperseal-keys
# Holds tokens.json.
tokensSecret: paperseal-tokens

# More variables for every service, such as PAPERSEAL_CLAMD or PAPERSEAL_WEBHOOK_NETWORKS.
env: {}

serviceAccount:
  # {service} stands for each service's name, as in eks.amazonaws.com/role-arn: arn:aws:iam::ID:role/paperseal-{service}
  annotations: {}

# A worker's memory limit and scratch space follow from these and its slots: see "Sizing" in docs/runbook.md.
workers:
  # For each process that parses documents.
  childMemoryMb: 4096
  # For the worker itself.
  parentMemoryMb: 512
  # The largest max_bytes in the policy.
  maxUploadMb: 500

# A worker also takes scratch, a size such as 20Gi. Each service also takes env, nodeSelector, tolerations, and
# envFromSecret: a Secret of variables, such as the api's PAPERSEAL_OIDC_CLIENT_SECRET.
services:
  api:
    replicas: 2
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  admission:
    replicas: 2
    slots: 2
    resources: {requests: {cpu: 500m, memory: 512Mi}}
  processing:
    replicas: 2
    slots: 2
    resources: {requests: {cpu: "2", memory: 2Gi}}
  validation:
    replicas: 2
    slots: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}}
  publication:
    replicas: 2
    slots: 2
    resources: {requests: {cpu: 500m, memory: 512Mi}}
  ledger:
    replicas: 2
    # For its index. Without one it reads all the evidence again before it works.
    storage: {size: 10Gi, className: ""}
    resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 2Gi}}
  projector:
    replicas: 2
    resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 2Gi}}
  janitor:
    replicas: 1
    resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 1Gi}}
  # It keeps the index, and draws a published page when someone opens it. A second would only wait for the first.
  search:
    replicas: 1
    slots: 1
    resources: {requests: {cpu: 250m, memory: 256Mi}}
  # A second would only send each event twice.
  webhooks:
    replicas: 1
    resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 512Mi}}
  monitor:
    replicas: 1
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}

# A task that outlasts this is cut off, and tried again elsewhere.
terminationGracePeriodSeconds: 120

setup:
  enabled: true
  resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}

# Scales processing on the pages that wait. The cluster must serve paperseal_backlog as an external metric.
autoscaling:
  enabled: false
  maxReplicas: 12
  pagesPerReplica: 100

networkPolicy:
  enabled: true
  # Who may reach the api, and who may read metrics. The default is the pods of this namespace.
  apiFrom: [{podSelector: {}}]
  metricsFrom: [{podSelector: {}}]
  # Each is a list of egress rules. Add `to` to narrow one from a port to the hosts behind it.
  egress:
    kafka: [{ports: [{port: 9092, endPort: 9096}]}]
    store: [{ports: [{port: 443}]}]
    database: [{ports: [{port: 5432}]}]
    webhooks: [{ports: [{port: 443}]}]
    # The api's identity provider.
    signIn: [{ports: [{port: 443}]}]
    # For every service: ClamAV, a trace collector, witnesses, a timestamp authority, a schema registry.
    other: []

monitoring:
  # A PodMonitor and a PrometheusRule. They need the Prometheus Operator.
  operator: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: false
  labels: {}
