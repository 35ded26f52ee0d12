"""Beliefs."""

from helm.dream.night import Night


def form_beliefs(night: Night) -> None:
    pass
