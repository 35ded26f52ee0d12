"""Connecting coding agents, and answering their hooks."""
