"""Events and projections."""

from helm.store.schema import Feature

INBOX = Feature()
