"""The verbs. Commands and Dagster jobs both call these."""
