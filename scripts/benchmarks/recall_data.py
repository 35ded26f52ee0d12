"""The labelled conversations that the recall benchmarks share. Standard library only, so that a peer can read it."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import NamedTuple

ADVERSARIAL = 5  # LoCoMo's category for questions that have no answer


class Turn(NamedTuple):
    id: str
    role: str
    speaker: str | None
    text: str
    at: datetime
    sitting: str


class Question(NamedTuple):
    text: str
    evidence: set[str]


class Haystack(NamedTuple):
    name: str
    turns: list[Turn]
    questions: list[Question]


def groups(data: Path) -> dict[str, list[Haystack]]:
    """Helm's weights were chosen on the first group alone."""
    conversations = locomo(data)
    return {"LoCoMo 1-5": conversations[:5], "LoCoMo 6-10": conversations[5:], "LongMemEval": [longmemeval(data)]}


def locomo(data: Path) -> list[Haystack]:
    haystacks = []
    for record in json.loads((data / "locomo/locomo10.json").read_text()):
        name, talk, turns = record["sample_id"], record["conversation"], []
        for key in sorted((key for key in talk if re.fullmatch(r"session_\d+", key)), key=lambda key: int(key[8:])):
            start = datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for n, turn in enumerate(talk[key]):
                text = turn["text"] + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
                at = start + timedelta(seconds=n)
                turns.append(Turn(f"{name}/{turn['dia_id']}", "user", turn["speaker"], text, at, f"{name}/{key}"))
        known = {turn.id for turn in turns}
        asked = [q for q in record["qa"] if q["category"] != ADVERSARIAL]
        questions = [Question(q["question"], {f"{name}/{turn}" for turn in q.get("evidence", [])}) for q in asked]
        haystacks.append(Haystack(name, turns, [q for q in questions if q.evidence and q.evidence <= known]))
    return haystacks


def longmemeval(data: Path) -> Haystack:
    """Every user's evidence turns as one haystack. The questions' own dates are not used."""
    turns: dict[str, Turn] = {}
    questions = []
    for line in (data / "longmemeval/evidence_turns.jsonl").read_text().strip().split("\n"):
        record, evidence = json.loads(line), set()
        for n, session in enumerate(record["evidence_sessions"]):
            at = datetime.strptime(session["date"], "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
            for turn in session["turns"]:
                new = Turn(f"lme/{len(turns)}", turn["role"], None, turn["content"], at, f"{record['question_id']}/{n}")
                evidence.add(turns.setdefault(new.text, new).id)
        if evidence:
            questions.append(Question(record["question"], evidence))
    return Haystack("longmemeval", list(turns.values()), questions)


def in_bursts(haystack: Haystack) -> Haystack:
    """Each sentence as a message of its own, as people type on a phone. Any piece counts for its message."""
    turns = [turn._replace(text=piece) for turn in haystack.turns for piece in re.split(r"(?<=[.!?]) +", turn.text)]
    return Haystack(f"{haystack.name} in bursts", [turn for turn in turns if turn.text.strip()], haystack.questions)


def recall_at(k: int, haystacks: list[Haystack], search: Callable[[Haystack, str], list[str]]) -> float:
    """The percentage of a question's evidence among its first k hits, averaged over questions."""
    return 100 * mean(
        len(set(search(haystack, question.text)[:k]) & question.evidence) / len(question.evidence)
        for haystack in haystacks
        for question in haystack.questions
    )
