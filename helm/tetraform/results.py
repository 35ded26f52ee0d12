"""Results."""

from helm.store.schema import Feature

RESULTS = Feature()
