"""Events and projections."""

from helm.store.schema import Feature

PHONE = Feature()
