"""DISTILL: one call for each Knowtext field, merged as lines to add and lines to take out, and never as a new text."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from helm.continuity.knowtext import (
    CORRECTIONS,
    DELTA,
    FIELDS,
    QUESTIONS,
    Change,
    Entry,
    LineId,
    knowtext,
    revise,
    versions,
)
from helm.orders.asking import consult, sent_by
from helm.orders.run import Run
from helm.prose import day, one_line
from helm.seats.engines.protocol import Ask, Line
from helm.store.events import SHORT_ID, Authority
from helm.tetraform.debrief import MOST_LINES, brief, prompt, ruled_out
from helm.tetraform.orientation import sendable
from helm.tetraform.results import comparable
from helm.tetraform.session import Session
from helm.tetraform.writing import writing

ROOM = 8000  # characters of a field that the seat is shown; it cannot take out what it was not shown
LONGEST_LINE = 1200

_NO_NEWS = re.compile(
    r"[\W_]*(?:none|null|nil|n/?a|unchanged|same(?: as before)?|nothing(?: new| to \w+| changed)?"
    r"|no (?:\w+ )?(?:changes?|updates?)(?: (?:needed|required|(?:this|in|to|from|since|for) (?:this|the|last)? ?\w+ ?\w*))?)?"
    r"[\W_]*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"\A\s*[-*•]\s+")


class Update(Struct, frozen=True, forbid_unknown_fields=True):
    add: Annotated[tuple[str, ...], Meta(max_length=MOST_LINES)]
    remove: tuple[int, ...] = ()


class _Shown(Struct, frozen=True):
    id: LineId
    text: str
    fixed: bool  # the seat may not take it out


def distill(run: Run, session: Session, retractions: Sequence[str], consulting: bool) -> list[str]:
    """Notes for the report."""
    changes, failed = _by_code(run, session, retractions), []
    if consulting:
        shown = run.step("knowtext read", dict[str, list[_Shown]], partial(_read, run), Authority.HARNESS)
        updates = run.together(*(partial(_update, run, session, field, shown[field]) for field in FIELDS))
        for field, update in zip(FIELDS, updates, strict=True):
            if update is None:
                failed.append(field)
            elif any(change := _change(field, shown[field], update)):
                kept = changes[field].added if field == CORRECTIONS else ()
                changes[field] = Change([*kept, *change.added], change.removed)
    saved = run.step("knowtext kept", str, partial(_keep, run, changes), Authority.HARNESS)
    unusable = f"Projenius gave no usable reply for {', '.join(failed)}, so nothing there was replaced."
    return [saved, unusable] if failed else [saved]


def _by_code(run: Run, session: Session, retractions: Sequence[str]) -> dict[str, Change]:
    """What is added when no seat says better. The corrections are added whatever it says. The mark leads, so no cut loses it."""
    mark = f"({day(run.order.said_at)}, order {run.order.id[:SHORT_ID]}{'' if session.qualified else ', unqualified'})"
    delta = f"Researched “{one_line(session.objective or session.request, 200)}”, {session.outcome}. {session.answer}"
    lines = {DELTA: [delta], CORRECTIONS: [*ruled_out(session), *retractions], QUESTIONS: session.open_questions}
    return {
        field: Change([f"- {mark} {one_line(text, LONGEST_LINE)}" for text in texts if text.strip()])
        for field, texts in lines.items()
    }


def _read(run: Run) -> dict[str, list[_Shown]]:
    may_send, shown = sendable(run), {}
    for field, entries in knowtext(run.store, run.order.project).items():
        room, lines = ROOM, list[_Shown]()
        for entry in reversed(entries):
            if entry.text and len(entry.text) <= room and may_send([entry.event]):
                room -= len(entry.text)
                lines.append(_Shown(entry.id, entry.text, field == CORRECTIONS or _written_meanwhile(run, entry)))
                run.saw(entry.event)
        shown[field] = lines[::-1]
    return shown


def _written_meanwhile(run: Run, entry: Entry) -> bool:
    """By the operator, since the order was filed: it is newer than anything that the run knows."""
    return entry.by_operator and (run.store.seq_of(entry.event) or 0) > run.order.seq


def _update(run: Run, session: Session, field: str, shown: Sequence[_Shown]) -> Update | None:
    lines = "\n".join(f"{n}{' (fixed)' * line.fixed}: {line.text}" for n, line in enumerate(shown, 1)) or "(empty)"
    text = f"{brief(session)}\n\nYour field: {field}\nIts lines now:\n{lines}"
    ask = Ask((Line("system", prompt("distill")), Line("user", text)))
    return consult(run, f"distill {field}", "projenius", Update, ask, needed=False)


def _change(field: str, shown: Sequence[_Shown], update: Update) -> Change:
    """Lines go only when others take their place, except for a question that has been answered."""
    texts = [one_line(_BULLET.sub("", text), LONGEST_LINE) for text in update.add]
    added = [f"- {text}" for text in texts if not _NO_NEWS.fullmatch(text)]
    if not added and (texts or field != QUESTIONS):
        return Change()
    return Change(added, [line.id for n, line in enumerate(shown, 1) if n in update.remove and not line.fixed])


def _keep(run: Run, changes: dict[str, Change]) -> str:
    order, project = run.order.id, run.order.project
    with writing(run) as tx:
        if all(version.order != order for version in versions(tx, project)):
            now = knowtext(tx, project)
            fresh = {field: _unrepeated(field, changes[field], now[field]) for field in FIELDS if field in changes}
            revise(tx, project, fresh, order, sent_by(run))
        made = next((version for version in versions(tx, project) if version.order == order), None)
    return f"Knowtext version {made.number}: {', '.join(made.fields)}." if made else "Knowtext is unchanged."


def _unrepeated(field: str, change: Change, entries: Sequence[Entry]) -> Change:
    """A line that is given again stays as it was, with its author. Two runs may log the same thing."""
    if field == DELTA and not change.removed:
        return change
    added: dict[str, str] = {}
    for text in change.added:
        added.setdefault(_gist(text), text)
    there = {_gist(entry.text) for entry in entries}
    removed = [entry.id for entry in entries if entry.id in change.removed and _gist(entry.text) not in added]
    return Change([text for gist, text in added.items() if gist not in there], removed)


def _gist(line: str) -> str:
    return comparable(re.sub(r"\A\([^()]*, order \w+(?:, unqualified)?\) ", "", _BULLET.sub("", line)))
