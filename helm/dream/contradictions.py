"""Contradictions."""

from helm.dream.night import Night


def find_contradictions(night: Night) -> None:
    pass
