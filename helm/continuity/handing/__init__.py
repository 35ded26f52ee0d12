"""Handing a capsule on: to another provider, or to a fresh window."""
