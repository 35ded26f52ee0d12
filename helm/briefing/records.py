"""Briefings."""

from helm.store.schema import Feature

BRIEFINGS = Feature()
