# One process and one disk. Loki has no login: publish its port on loopback only.
auth_enabled: false

analytics:
  reporting_enabled: false

server:
  http_listen_port: 3100
  log_level: warn

common:
  path_prefix: /loki
  instance_addr: 127.0.0.1
  replication_factor: 1
  ring:
    kvstore: {store: inmemory}
  storage:
    filesystem:
      chunks_directory: /loki/chunks
      rules_directory: /loki/rules

schema_config:
  configs:
    - from: 2024-01-01
      schema: v13
      store: tsdb
      object_store: filesystem
      index: {prefix: index_, period: 24h}

ingester:
  # A line may be half of this older than its stream's newest, as those of a long transaction are.
  max_chunk_age: 24h
  # After an outage, old lines are still in memory. By default, a query of an earlier day would not look there.
  query_store_max_look_back_period: 2184h
  lifecycler:
    min_ready_duration: 0s

query_range:
  cache_results: false  # An answer about the past changes when its lines arrive late.

limits_config:
  retention_period: 90d
  reject_old_samples_max_age: 90d
  max_query_length: 91d
  split_queries_by_interval: 24h
  discover_service_name: []

compactor:
  retention_enabled: true
  delete_request_store: filesystem

ruler:
  alertmanager_url: http://alertmanager:9093
  enable_alertmanager_v2: true
  evaluation_interval: 15s
  rule_path: /loki/ruler
  wal:
    dir: /loki/ruler-wal
  storage:
    type: local
    local:
      directory: /etc/loki/rules  # With a folder for each tenant. Without logins, the only one is `fake`.
