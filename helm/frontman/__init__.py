"""A chat turn: record, route, ground, reply."""
