"""Ways of looking at the ledger. Nothing here changes it."""
