"""A run on trial: the same gate and the same rules, on a throw-away copy of Silver in DuckDB."""
