"""Dreams."""

from helm.store.schema import Feature

DREAMS = Feature()
