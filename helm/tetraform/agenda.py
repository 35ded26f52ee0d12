"""Agenda."""

from helm.store.schema import Feature

AGENDA = Feature()
