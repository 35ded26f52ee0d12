"""The one SQLite file and its ledger. Knows no feature."""
