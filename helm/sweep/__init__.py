"""Reads transcripts into the ledger, each message exactly once."""
