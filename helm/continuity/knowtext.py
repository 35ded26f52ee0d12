"""Knowtext."""

from helm.store.schema import Feature

KNOWTEXT = Feature()
