"""Steps on dagster-celery workers. Redis carries only the call: who has a step, and how it ended, is in PostgreSQL."""
