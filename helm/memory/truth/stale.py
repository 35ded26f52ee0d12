"""Stale."""

from helm.store.schema import Feature

STALENESS = Feature()
