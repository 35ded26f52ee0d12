"""Beliefs."""

from helm.store.schema import Feature

BELIEFS = Feature()
