"""Thin ways in. Each calls the same functions."""
