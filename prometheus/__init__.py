"""The settings of Prometheus and Alertmanager, and the runbooks. Compose mounts this folder; `up` adapts it."""
