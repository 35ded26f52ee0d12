"""Search over everything on record."""
