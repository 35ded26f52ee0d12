"""Certus: how much of a window a capsule carries."""
