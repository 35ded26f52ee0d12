"""What is gathered about a project before its nine questions are answered."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from helm.continuity.capsule.lines import Capsule, Section
from helm.continuity.capsule.weighing import OPERATOR
from helm.continuity.inbox.records import Return, returns
from helm.continuity.revival.bindings import Binding, conversations
from helm.continuity.revival.checkpoints import Latest, latest_checkpoint
from helm.continuity.revival.freshness import Checked, checked_bindings
from helm.continuity.revival.records import State
from helm.continuity.revival.results import Result, accepted_results, working_result
from helm.continuity.revival.state import state_of
from helm.projects.identity import project_names
from helm.projects.lineage import members
from helm.projects.vocabulary import rewording
from helm.prose import one_line
from helm.store.ledger import Reader, listed

SHOWN = 4  # sentences of one sort
WIDTH = 280

_MARKUP = re.compile(r"^\s*(?:[-*]|\d\.) |(?<![\w/*])\*\*(?=[\w`])|(?<=[A-Za-z:`)])\*\*(?![\w/])")


class Sentence(Struct, frozen=True):
    text: str
    evidence: tuple[str, ...] = ()  # ids of events


@dataclass(frozen=True)
class Dossier:
    store: Reader
    project: str
    name: str
    scope: str  # its members, for `AMONG`
    now: datetime
    capsule: Capsule
    state: State
    latest: Latest
    places: list[Checked]
    chats: list[Binding]
    waiting: list[Return]
    working: Result | None
    accepted: list[Result]
    reword: Callable[[str], str]

    def lines(self, section: Section, opening: str, most: int = SHOWN) -> list[Sentence]:
        """The latest of the capsule's."""
        found = [line for line in self.capsule.lines if line.section is section][-most:]
        texts = (one_line(line.text.removeprefix(OPERATOR), 2 * WIDTH) for line in found)
        return [Sentence(f"{opening} {text}", line.evidence[:1]) for line, text in zip(found, texts, strict=True)]

    def quoted(self, text: str, width: int = WIDTH) -> str:
        return f"“{one_line(self.reword(_MARKUP.sub('', text)), width)}”"

    def command(self, words: str) -> str:
        return f"`helm {words} {shlex.quote(self.name)}`"


def gather(store: Reader, project: str, capsule: Capsule, now: datetime) -> Dossier:
    return Dossier(
        store=store,
        project=project,
        name=project_names(store)[project],
        scope=listed(members(store, project)),
        now=now,
        capsule=capsule,
        state=state_of(store, project, capsule),
        latest=latest_checkpoint(store, project),
        places=checked_bindings(store, project),
        chats=conversations(store, project),
        waiting=returns(store, project, open_only=True),
        working=working_result(store, project, capsule),
        accepted=accepted_results(store, project),
        reword=rewording(store, project),
    )
