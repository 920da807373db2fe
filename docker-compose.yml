# The whole lab. `make up` starts it; docs/compose.md has the variables.

# The lab's made-up data never shares a database with a mounted product.
name: medallion-lab${MEDALLION_PRODUCT:+-product}

x-server: &server
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # The default driver never rotates its files.

x-health: &health
  interval: 10s
  timeout: 20s
  retries: 3
  start_period: 3m

x-environment: &environment
  MEDALLION_DATABASE_URL: postgresql://medallion@postgres:5432/medallion
  PGPASSFILE: /secrets/database/pgpass
  MEDALLION_UI_PORT: ${MEDALLION_UI_PORT:-3000}
  MEDALLION_UI_URL: &ui-url http://127.0.0.1:${MEDALLION_UI_PORT:-3000}

x-medallion: &medallion
  <<: *server
  build: .
  user: &user ${MEDALLION_USER:-1000:1000}
  init: true
  cap_drop: [ALL]
  environment: *environment
  depends_on:
    postgres: {condition: service_healthy}

x-variables: &variables
  - {path: "compose/${COMPOSE_PROFILES:-none}.env", required: false}
  - {path: "${MEDALLION_PRODUCT:-scenarios}/.env", required: false}

x-dagster-client: &dagster-client
  <<: *medallion
  volumes:
    - database-secret:/secrets/database:ro
    - state:/state
    - ${MEDALLION_PRODUCT:-workspace}:/product:ro
  depends_on:
    code: {condition: service_healthy}

services:
  # Generates the passwords that are missing, and gives the volumes to the user. That alone needs root.
  prepare:
    <<: *server
    build: .
    restart: "no"
    user: "0:0"
    network_mode: none
    command: [python, /opt/medallion/prepare.py, *user, /secrets, /state, /workspace]
    volumes:
      - database-secret:/secrets/database
      - grafana-secrets:/secrets/grafana
      - cluster-secrets:/secrets/cluster
      - state:/state
      - workspace:/workspace

  postgres:
    <<: *server
    image: postgres:18.3-trixie
    # An error, or the statement that caused it, may quote a sensitive value: neither is logged.
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=4GB, -c, max_connections=200,
              -c, log_min_messages=log, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: medallion
      POSTGRES_DB: medallion
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    shm_size: 512mb  # Parallel queries outgrow the default 64 MB.
    stop_grace_period: 1m
    ports: ["127.0.0.1:${MEDALLION_POSTGRES_PORT:-15432}:5432"]
    volumes:
      - database-secret:/secrets/database:ro
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *health
      # Over TCP: on a first start, a temporary server answers on the socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=medallion]
    depends_on:
      prepare: {condition: service_completed_successfully}

  # Creates Grafana's read-only role.
  grants:
    <<: *medallion
    restart: "no"
    command:
      - sh
      - -ec
      - MEDALLION_MONITOR_PASSWORD=$$(cat /secrets/grafana/monitor) exec medallion service grants
    volumes:
      - database-secret:/secrets/database:ro
      - grafana-secrets:/secrets/grafana:ro

  # Sensors, runs and typed commands all execute here, so only this one gets the product's variables and writes to
  # its folder. Each of Dagster's three writes the workspace file that they share, so each is told `--code-host`.
  code:
    <<: *medallion
    command: [medallion, service, code, --host=0.0.0.0, --code-host=code]
    env_file: *variables
    environment:
      <<: *environment
      MEDALLION_HOME: /state
      USER: ${USER:-medallion}  # Who decides, unless `--by` says.
    volumes:
      - database-secret:/secrets/database:ro
      - cluster-secrets:/secrets/cluster:ro
      - state:/state
      - ${MEDALLION_PRODUCT:-workspace}:/product
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/medallion/health.py, code]

  webserver:
    <<: *dagster-client
    command: [medallion, service, webserver, --host=0.0.0.0, --code-host=code]
    ports: ["127.0.0.1:${MEDALLION_UI_PORT:-3000}:${MEDALLION_UI_PORT:-3000}"]
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/medallion/health.py, webserver]

  daemon:
    <<: *dagster-client
    command: [medallion, service, daemon, --code-host=code]
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/medallion/health.py, daemon]

  exporter:
    <<: *medallion
    command: [medallion, service, exporter, --host=0.0.0.0]
    environment:
      <<: *environment
      MEDALLION_LOKI_URL: http://loki:3100
      # Passed on where they are set.
      MEDALLION_STALE_AFTER_HOURS:
      OPENLINEAGE_URL:
      OPENLINEAGE_ENDPOINT:
      OPENLINEAGE_NAMESPACE:
      OPENLINEAGE_API_KEY:
    ports: ["127.0.0.1:${MEDALLION_METRICS_PORT:-9464}:9464"]
    volumes:
      - database-secret:/secrets/database:ro
      - state:/state
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/medallion/health.py, exporter]

  # It waits for nothing that it watches: an exporter that cannot start must raise an alert.
  prometheus:
    <<: *server
    image: prom/prometheus:v3.13.2
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.user-assets=/etc/prometheus/runbooks
      - --web.external-url=http://127.0.0.1:${MEDALLION_PROMETHEUS_PORT:-9090}
    cap_drop: [ALL]
    ports: ["127.0.0.1:${MEDALLION_PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
    depends_on:
      alertmanager: {condition: service_healthy}

  alertmanager:
    <<: *server
    image: prom/alertmanager:v0.33.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
      - --web.external-url=http://127.0.0.1:${MEDALLION_ALERTMANAGER_PORT:-9093}
    cap_drop: [ALL]
    ports: ["127.0.0.1:${MEDALLION_ALERTMANAGER_PORT:-9093}:9093"]
    volumes:
      - ${MEDALLION_ALERTMANAGER_CONFIG:-./prometheus/alertmanager.yml}:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9093/-/ready"]

  # Nothing waits for Loki: its lines stay in the ledger until it answers. It has no login, so it has no port.
  loki:
    <<: *server
    image: grafana/loki:3.7.6
    command: [-config.file=/etc/loki/loki.yaml]
    cap_drop: [ALL]
    volumes:
      - ./loki:/etc/loki:ro
      - loki:/loki
    healthcheck:
      <<: *health
      test: [CMD, /usr/bin/loki, -health]  # The image has no shell.

  grafana:
    <<: *server
    image: grafana/grafana:13.1.3
    # The image's own script reads a file only for variables that start with GF_.
    entrypoint:
      - sh
      - -ec
      - MEDALLION_MONITOR_PASSWORD=$$(cat /secrets/grafana/monitor) exec /run.sh
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/admin
      GF_SECURITY_SECRET_KEY__FILE: /secrets/grafana/key
      GF_SERVER_ROOT_URL: http://127.0.0.1:${MEDALLION_GRAFANA_PORT:-3001}
      MEDALLION_UI_URL: *ui-url
    cap_drop: [ALL]
    ports: ["127.0.0.1:${MEDALLION_GRAFANA_PORT:-3001}:3000"]
    volumes:
      - ./grafana/grafana.ini:/etc/grafana/grafana.ini:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana-secrets:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:3000/api/health"]
    depends_on:
      grants: {condition: service_completed_successfully}

  # The rest start with COMPOSE_PROFILES=cluster: see docs/cluster.md.
  worker:
    <<: *medallion
    profiles: [cluster]
    # Without a mounted product it serves the lab's, which `code` has put in the state.
    command: [sh, -ec, "[ -e product.yaml ] || cd /state/lab; exec medallion service worker"]
    deploy: {replicas: "${MEDALLION_WORKERS:-2}"}
    env_file: *variables
    environment:
      <<: *environment
      MEDALLION_HOME: /tmp/home
    volumes:
      - database-secret:/secrets/database:ro
      - cluster-secrets:/secrets/cluster:ro
      - state:/state:ro
      - ${MEDALLION_PRODUCT:-workspace}:/product:ro
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/medallion/health.py, worker]
    depends_on:
      code: {condition: service_healthy}
      redis: {condition: service_healthy}
      s3: {condition: service_healthy}

  # It keeps nothing: a call that is lost is made again.
  redis:
    <<: *server
    profiles: [cluster]
    image: redis:8.8.0
    command: [redis-server, /secrets/cluster/redis.conf]
    volumes:
      - cluster-secrets:/secrets/cluster:ro
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/cluster/broker) redis-cli ping | grep -q PONG"]
    depends_on:
      prepare: {condition: service_completed_successfully}

  # Of SeaweedFS's servers only S3 has a login, so the others stay on the container's loopback.
  s3:
    <<: *server
    profiles: [cluster]
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.config=/secrets/cluster/s3.json
    volumes:
      - cluster-secrets:/secrets/cluster:ro
      - bronze:/data
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8333/healthz"]
    depends_on:
      prepare: {condition: service_completed_successfully}

volumes:
  database-secret:
  grafana-secrets:
  cluster-secrets:
  bronze:  # With the cluster profile.
  state:  # Bronze, Dagster's home and the lab's product.
  workspace:  # The folder that commands run in when no product is mounted.
  postgres:
  prometheus:
  alertmanager:
  loki:
  grafana:
