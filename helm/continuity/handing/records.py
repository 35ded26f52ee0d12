"""Events and projections."""

from helm.store.schema import Feature

HANDOFFS = Feature()
