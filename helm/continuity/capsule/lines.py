"""What a capsule is made of, and how it is written out."""

import re
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from helm.sweep.formats.wrappers import HELM_TAG

BUDGET = 10_000  # characters
REFERENCE = 8  # characters of an event's id, which `helm show` takes

_TAG = re.compile(rf"(?:<|&lt;|\\{{1,8}}u003[cC])(?=(?:\\{{0,8}}/)?{HELM_TAG})")  # the sweep knows it when escaped, too


class Section(StrEnum):
    """In order: the active state, then the governing context."""

    OBJECTIVE = "Objective"
    DONE = "Done"
    OPEN = "Open"
    NEXT = "Next"
    CONSTRAINTS = "Constraints"
    DECISIONS = "Decisions"
    KILLED = "Ruled out"
    CORRECTED = "Corrected mistakes"
    FOUND = "Findings and exact values"


class Line(Struct, frozen=True):
    section: Section
    text: str
    evidence: tuple[str, ...]  # the events that it quotes; the first is cited

    def __str__(self) -> str:
        return f"- {self.text} [{self.evidence[0][:REFERENCE]}]"


class Capsule(Struct, frozen=True):
    orientation: str
    lines: Sequence[Line]
    naming: tuple[str, ...] = ()  # the events that the orientation quotes

    @property
    def sources(self) -> list[str]:
        """Whatever holds its text derives from these."""
        return list(dict.fromkeys([*self.naming, *(event for line in self.lines for event in line.evidence)]))

    @property
    def body(self) -> str:
        parts = [self.orientation]
        for section in Section:
            if lines := [str(line) for line in self.lines if line.section is section]:
                parts += [heading(section), *lines]
        return "\n".join(parts)

    @property
    def text(self) -> str:
        return marked(self.body)


def heading(section: Section) -> str:
    return f"## {section}"


def marked(text: str) -> str:
    """Inside the marker by which the sweep knows Helm's own words. Nothing in the text can close it."""
    return f"<{HELM_TAG}>\n{_TAG.sub('‹', text)}\n</{HELM_TAG}>"
