# Production's parts on one Docker host, to try them out. It has one broker and no TLS, and the services share their
# keys, so for real documents use helm/paperseal. docs/production.md says how to start it.
name: paperseal

x-keys: &store-keys
  AWS_ACCESS_KEY_ID: paperseal
  AWS_SECRET_ACCESS_KEY: ${STORE_PASSWORD:?Set STORE_PASSWORD to a random word.}

x-settings: &settings
  <<: *store-keys
  AWS_ENDPOINT: http://store:8333
  AWS_ALLOW_HTTP: "true"
  AWS_REGION: us-east-1
  PGPASSWORD: &database-password ${DATABASE_PASSWORD:?Set DATABASE_PASSWORD to a random word.}
  PAPERSEAL_KAFKA_BOOTSTRAP: kafka:9092
  PAPERSEAL_STORE_URL: s3://paperseal
  PAPERSEAL_DATABASE_URL: postgresql://paperseal@database/paperseal
  PAPERSEAL_MONITOR_URL: http://monitor:8750
  PAPERSEAL_METRICS_PORT: "9750"
  PAPERSEAL_SCRATCH_DIR: /var/lib/paperseal/scratch
  PAPERSEAL_STATE_DIR: /var/lib/paperseal/state

x-container: &container
  image: paperseal
  pull_policy: never
  environment: *settings
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 2m
  volumes: ["home:/var/lib/paperseal/home:ro", /var/lib/paperseal/scratch, /var/lib/paperseal/state]
  depends_on:
    setup: {condition: service_completed_successfully}

services:
  api: {<<: *service, command: [run, api], ports: ["127.0.0.1:8750:8750"]}
  admission: {<<: *service, command: [run, admission]}
  processing: {<<: *service, command: [run, processing]}
  validation: {<<: *service, command: [run, validation]}
  publication: {<<: *service, command: [run, publication]}
  ledger: {<<: *service, command: [run, ledger]}
  projector: {<<: *service, command: [run, projector]}
  janitor: {<<: *service, command: [run, janitor]}
  search: {<<: *service, command: [run, search]}
  webhooks: {<<: *service, command: [run, webhooks]}
  monitor: {<<: *service, command: [run, monitor]}

  # The first command makes the keys and the policy, and a home from 0.1.0 then gets its content key. The last one's
  # first write makes the bucket.
  setup:
    <<: *container
    build: .
    pull_policy: build
    entrypoint: [sh, -ec]
    command:
      - |
        paperseal keys list
        key=$$PAPERSEAL_HOME/keys/content.key
        [ -e "$$key" ] || paperseal keys create content --out "$$key"
        paperseal topics apply
        paperseal views migrate
        paperseal doctor
    volumes: ["home:/var/lib/paperseal/home", /var/lib/paperseal/scratch]
    depends_on:
      kafka: {condition: service_healthy}
      database: {condition: service_healthy}
      store: {condition: service_healthy}

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # With one node, only a flush makes an acknowledgement true.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]
      <<: &patiently {interval: 5s, retries: 30}

  database:
    image: postgres:15
    restart: unless-stopped
    environment: {POSTGRES_USER: paperseal, POSTGRES_PASSWORD: *database-password}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=paperseal]
      <<: *patiently

  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a key, so the others stay on loopback.
    command: [server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3, -s3.ip.bind=0.0.0.0, -master.telemetry=false]
    environment: *store-keys
    volumes: ["store:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      <<: *patiently

volumes: {home: {}, kafka: {}, database: {}, store: {}}
