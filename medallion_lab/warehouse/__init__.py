"""All of PostgreSQL: migrations, the ledger, Silver, the quarantine and releases."""
