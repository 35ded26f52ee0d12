"""Exports, and taking one into another Helm."""
