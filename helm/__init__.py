"""Helm: an always-on personal agent."""
