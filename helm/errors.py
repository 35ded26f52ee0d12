"""Failures that the operator can act on. Each message says what happened and what to do, in a sentence or two."""


class HelmError(Exception):
    """Shown to the operator as it stands, without a traceback."""


class BadInput(HelmError):
    """The request itself must change."""


class NotAllowed(HelmError):
    """The caller's token does not reach this far."""
