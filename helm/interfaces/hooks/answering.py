"""What Claude Code's hooks are told. All of it is inside Helm's marker, and on the record before it leaves."""

import threading
from pathlib import Path

from helm.continuity.capsule.building import build_capsule
from helm.continuity.capsule.lines import Capsule, Line, Section
from helm.continuity.capsule.tracked import ruling_text
from helm.continuity.handing.handoffs import record_handoff
from helm.errors import NotAllowed
from helm.frontman.settled import Docket
from helm.home.settings import load_settings
from helm.interfaces.hooks.connections import CLAUDE_CODE
from helm.interfaces.hooks.warmth import Shelf, Warmer
from helm.memory.decisions.rulings import decisions, in_present_words
from helm.projects.identity import project_at
from helm.projects.policy import local_only
from helm.prose import day
from helm.store.events import Authority
from helm.store.ledger import Store
from helm.sweep.draining import sweep_transcript

LIMIT = 10_000  # UTF-16 units, from which Claude Code gives its model only a preview
BUDGET = 9_500  # characters

# As facts, since Claude Code may take a hook's commands for an injection.
_SETTLED = (
    "The operator has already ruled on what this prompt touches. These decisions are in force unless they change them."
)


class Answerer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._capsules, self._dockets = Shelf(store, _capsule), Shelf(store, _docket)
        self._sweeping = threading.Lock()  # the sweep's own lock parts processes, not threads
        self.warmer = Warmer(store, [self._dockets, self._capsules])

    def answer(self, payload: object) -> str:
        match payload:
            case {"hook_event_name": "SessionStart", "source": "startup" | "clear" | "compact", "cwd": str(folder)}:
                if project := self._project(folder):
                    return self._handed(self._capsules.get(project), project)
            case {"hook_event_name": "UserPromptSubmit", "prompt": str(prompt), "cwd": str(folder)}:
                if project := self._project(folder):
                    lines = [
                        Line(Section.DECISIONS, f"{day(made.at)}: {ruling_text(made)}", (made.message, made.event))
                        for made in self._dockets.get(project).touched_by(prompt)
                    ]
                    return self._handed(Capsule(_SETTLED, lines), project)
            case {"hook_event_name": "PreCompact", "transcript_path": str(path)} if _is_path(path):
                with self._sweeping:
                    sweep_transcript(self._store, load_settings(self._store.home), Path(path))
        return ""

    def _project(self, folder: str) -> str | None:
        project = project_at(self._store, Path(folder)) if _is_path(folder) else None
        return None if project in local_only(self._store) else project

    def _handed(self, capsule: Capsule, project: str) -> str:
        if not capsule.lines:
            return ""
        try:
            record_handoff(self._store, capsule, CLAUDE_CODE, project, authority=Authority.ASSISTANT)
        except NotAllowed:
            return ""
        return capsule.text


def _is_path(text: str) -> bool:
    return text.startswith(("/", "~/")) and len(text) < 4096 and text.isprintable()


def _capsule(store: Store, project: str) -> Capsule:
    capsule = build_capsule(store, project, budget=BUDGET)
    fits = len(capsule.text.encode("utf-16-le")) // 2 < LIMIT
    return capsule if fits else build_capsule(store, project, budget=BUDGET // 2)


def _docket(store: Store, project: str) -> Docket:
    return Docket(in_present_words(store, decisions(store, project), project))
