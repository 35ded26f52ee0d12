"""Conflicts."""

from helm.store.schema import Feature

CONFLICTS = Feature()
