# The split deployment on one machine, with OceanBase and Jaeger. See docs/operations.md.
#
#   POWERCONTEXT_TOKEN=... DATABASE_PASSWORD=... docker compose up --build
name: powercontext

x-image: &image
  image: powercontext:0.2.0
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *image
  restart: unless-stopped
  stop_grace_period: 35s
  depends_on:
    migrate: { condition: service_completed_successfully }

x-settings: &settings
  POWERCONTEXT_TOKEN: ${POWERCONTEXT_TOKEN:?choose a token}
  POWERCONTEXT_HOST: 0.0.0.0
  POWERCONTEXT_TRUSTED_NETWORK: "true"
  POWERCONTEXT_LOG_FORMAT: json
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

services:
  oceanbase:
    image: &oceanbase oceanbase/oceanbase-ce:4.3.5-lts
    restart: unless-stopped
    # OceanBase refuses to start with fewer than 20,000 open files, and Docker may give a container 1,024.
    ulimits:
      nofile: { soft: 65536, hard: 65536 }
    environment:
      MODE: mini
      # OceanBase keeps its own address in its data, and the container's may change after `down`.
      OB_SERVER_IP: 127.0.0.1
      OB_SYS_PASSWORD: &password ${DATABASE_PASSWORD:?choose a database password}
      OB_TENANT_NAME: app
      OB_TENANT_PASSWORD: *password
    volumes: ["oceanbase:/root/ob", "oceanbase-cluster:/root/.obd/cluster"]
    healthcheck:
      test: obclient -h127.0.0.1 -P2881 -uroot@app -p"$$OB_TENANT_PASSWORD" -e 'SELECT 1'
      interval: 10s
      start_period: 10m

  databases:
    image: *oceanbase
    entrypoint:
      - bash
      - -c
      - set -o pipefail; /databases | obclient -hoceanbase -P2881 -uroot@app -p"$$ROOT_PASSWORD"
    environment:
      ROOT_PASSWORD: *password
      SCOPE_CATALOG_PASSWORD: *password
      CONTINUITY_PASSWORD: *password
      HANDOFF_READ_PASSWORD: *password
      ACTIVITY_INGEST_PASSWORD: *password
    volumes: ["./deploy/databases:/databases:ro"]
    depends_on:
      oceanbase: { condition: service_healthy }

  migrate:
    <<: *image
    build: { context: ., dockerfile: deploy/Dockerfile }
    command: server migrate
    environment:
      POWERCONTEXT_SCOPE_CATALOG_DATABASE_URL: &scope-catalog-database mysql://scope_catalog@app:${DATABASE_PASSWORD}@oceanbase:2881/scope_catalog
      POWERCONTEXT_CONTINUITY_DATABASE_URL: &continuity-database mysql://continuity@app:${DATABASE_PASSWORD}@oceanbase:2881/continuity
      POWERCONTEXT_HANDOFF_READ_DATABASE_URL: &handoff-read-database mysql://handoff_read@app:${DATABASE_PASSWORD}@oceanbase:2881/handoff_read
      POWERCONTEXT_ACTIVITY_INGEST_DATABASE_URL: &activity-ingest-database mysql://activity_ingest@app:${DATABASE_PASSWORD}@oceanbase:2881/activity_ingest
    depends_on:
      databases: { condition: service_completed_successfully }

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

  gateway:
    <<: *service
    command: >-
      server run --service=gateway
      --scope-catalog-url=http://scope-catalog:8000
      --continuity-url=http://continuity:8000
      --handoff-read-url=http://handoff-read:8000
      --activity-ingest-url=http://activity-ingest:8000
      --report-assembler-url=http://report-assembler:8000
    environment: *settings
    ports: ["127.0.0.1:8000:8000"]

  scope-catalog:
    <<: *service
    command: server run --service=scope-catalog
    environment:
      <<: *settings
      POWERCONTEXT_DATABASE_URL: *scope-catalog-database

  continuity:
    <<: *service
    command: server run --service=continuity --scope-catalog-url=http://scope-catalog:8000
    environment:
      <<: *settings
      POWERCONTEXT_DATABASE_URL: *continuity-database

  handoff-read:
    <<: *service
    command: >-
      server run --service=handoff-read
      --continuity-url=http://continuity:8000
      --activity-ingest-url=http://activity-ingest:8000
    environment:
      <<: *settings
      POWERCONTEXT_DATABASE_URL: *handoff-read-database

  activity-ingest:
    <<: *service
    command: server run --service=activity-ingest --scope-catalog-url=http://scope-catalog:8000
    environment:
      <<: *settings
      POWERCONTEXT_DATABASE_URL: *activity-ingest-database

  report-assembler:
    <<: *service
    command: >-
      server run --service=report-assembler
      --scope-catalog-url=http://scope-catalog:8000
      --handoff-read-url=http://handoff-read:8000
      --activity-ingest-url=http://activity-ingest:8000
    environment: *settings

volumes:
  oceanbase:
  oceanbase-cluster:
