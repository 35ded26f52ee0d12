"""Drafting a corpus from the operator's own history, for them to edit and seal."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import tomlkit
from msgspec import Struct

from helm.continuity.capsule.building import SMALLEST
from helm.continuity.capsule.lines import BUDGET
from helm.continuity.certus.corpus import PROBES, Probe, Turn, anchored, transcript
from helm.continuity.certus.examining import judge_for
from helm.continuity.certus.records import Class
from helm.continuity.certus.writing import asking
from helm.errors import BadInput
from helm.home.paths import write_private
from helm.home.settings import Settings
from helm.memory.decisions.rulings import decisions
from helm.memory.promises.owed import promises
from helm.memory.terms import FUNCTION_WORDS
from helm.memory.words import Message
from helm.projects.lineage import members
from helm.store.events import Authority, Event
from helm.store.ledger import Store, listed

LONGEST_WINDOW, MOST_MESSAGES = 100_000, 1000  # characters and messages, counted from the end
SHARE = 0.4  # of a window's length, for its budget
MOST_OF_A_CLASS, MOST_DRAFTS = 5, 40
LONGEST_QUOTE = 400

NOTICE = """\
# These probes are drafts and are not blind: they come from Helm's own reading of this talk, or from a model's.
# Reword them, strike the poor ones and add what was missed. Then run `helm certus seal` on the corpus's folder.
# A [[probe]] has a class, a question, a quote from one message, its keys, and perhaps `wrong` keys: see docs/certus.md.
"""


class Drafts(Struct, frozen=True):
    probes: list[Probe]


class Drafted(Struct, frozen=True):
    window: str
    messages: int
    probes: int


def freeze(
    store: Store, settings: Settings, folder: Path, projects: Sequence[str], conversations: Sequence[str]
) -> list[Drafted]:
    """A window for each project and each conversation. Nothing is written until all are drafted."""
    if not (projects or conversations):
        raise BadInput("Say what to freeze, with --project or --conversation.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is in use; name a new or empty folder.")
    scopes = [
        *(("project", members(store, project)) for project in projects),
        *(("conversation", [conversation]) for conversation in conversations),
    ]
    files, drafted = dict[Path, str](), []
    for number, (column, ids) in enumerate(scopes, 1):
        name, messages = f"window-{number}", _messages(store, column, ids)
        turns, talks = [_turn(message) for message in messages], defaultdict(list)
        for message, turn in zip(messages, turns, strict=True):
            talks[message.conversation].append(turn)
        for count, talk in enumerate(talks.values(), 1):
            files[folder / name / f"{count}.jsonl"] = msgspec.json.Encoder().encode_lines(talk).decode()
        probes = _probes(store, settings, messages, turns)
        budget = min(max(int(SHARE * sum(len(turn.content) for turn in turns)), SMALLEST), BUDGET)
        sheet = {"budget": budget, "blind": False, **({"probe": probes} if probes else {})}
        files[folder / name / PROBES] = NOTICE + tomlkit.dumps(msgspec.json.decode(msgspec.json.encode(sheet)))
        drafted.append(Drafted(name, len(turns), len(probes)))
    try:
        for path, text in files.items():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_private(path, text)
    except OSError as error:
        raise BadInput(f"Helm cannot write to {folder} ({error.strerror}).") from error
    return drafted


def _messages(store: Store, column: str, ids: Sequence[str]) -> list[Event[Message]]:
    """Helm's own replies are left out, since in a transcript they would pass for evidence."""
    clause = f"""WHERE type = 'message' AND {column} IN (SELECT value FROM json_each(?))
                 AND authority IN ('operator', 'person', 'assistant') ORDER BY said_at DESC, seq DESC LIMIT ?"""
    kept, size = list[Event[Message]](), 0
    for message in store.events(Message, clause, listed(ids), MOST_MESSAGES):
        if message.payload.route is None and not message.payload.asks:
            if (size := size + len(message.payload.text)) > LONGEST_WINDOW and kept:
                break
            kept.append(message)
    if not kept:
        raise BadInput(f"That {column} has no messages to freeze.")
    return kept[::-1]


def _turn(message: Event[Message]) -> Turn:
    name = (message.payload.speaker or "Someone") if message.authority is Authority.PERSON else None
    spoke = message.authority is Authority.ASSISTANT
    return Turn("assistant" if spoke else "user", message.payload.text, message.said_at, name, message.id)


def _probes(store: Store, settings: Settings, messages: list[Event[Message]], turns: list[Turn]) -> list[Probe]:
    sent = [message.id for message in messages]
    if seat := judge_for(store, settings, sent):
        offered = seat.consult_for(Drafts, asking("certus/probes.md", transcript(turns), 4096), sent).probes
        return [probe for probe in offered if anchored(probe, turns)][:MOST_DRAFTS]
    counts, by_class = Counter(_words(transcript(turns))), defaultdict[Class, list[Probe]](list)
    for project in dict.fromkeys(message.project for message in messages):
        for kind, question, quote in _recorded(store, project):
            rarest = sorted(dict.fromkeys(_words(quote[:LONGEST_QUOTE])), key=lambda word: (counts[word], -len(word)))
            keys = tuple((word,) for word in rarest[:2])
            probe = Probe(kind, question.format(*rarest[:1] or [""]), quote[:LONGEST_QUOTE], keys)
            if keys and probe not in by_class[kind] and anchored(probe, turns):
                by_class[kind].append(probe)
    return [probe for probes in by_class.values() for probe in probes[-MOST_OF_A_CLASS:]]


def _recorded(store: Store, project: str | None) -> Iterator[tuple[Class, str, str]]:
    for decision in decisions(store, project):
        yield "decision", "What was decided about “{}”?", decision.text
        if decision.reason:
            yield "reason", "Which decision rests on “{}”, and how?", decision.reason
    for promise in promises(store, project, closed=True):
        if promise.state == "open":
            yield "open_thread", "What is still owed about “{}”?", promise.quotes[-1].text
        elif promise.closed_by:
            yield "completed", "How did the matter of “{}” end?", promise.closed_by.text


def _words(text: str) -> list[str]:
    words = re.findall(r"\b(?:[^\W\d]\w{3,}|\d+(?:[.,:]\d+)*)\b", text.casefold())
    return [word for word in words if word not in FUNCTION_WORDS]
