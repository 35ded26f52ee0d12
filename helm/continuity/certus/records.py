"""Events and projections."""

from helm.store.schema import Feature

CERTUS = Feature()
