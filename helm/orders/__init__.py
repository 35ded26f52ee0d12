"""Handed-off work, which survives anything, and its delivery, which closes once."""
