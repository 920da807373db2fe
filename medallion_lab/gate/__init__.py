"""Records and rules in, verdicts out. The gate knows neither PostgreSQL nor Dagster."""
