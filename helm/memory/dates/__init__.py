"""Dates and times as people write them, resolved against when they were said."""
