"""How often the Frontman is right: over an operator's week, or over LongMemEval. It runs in process, with no chat model.

A week is JSON Lines, as in training/weeks/: what is said or imported on each day, then questions with the strings that a
reply must and must not hold, then commands. A false claim answers what has no record, or affirms what was never decided.
"""

import argparse
import json
import logging
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from recall_data import Turn
from recall_quality import append

from helm.frontman.replies import Reply, Request, conversation_id
from helm.frontman.turn import Frontman
from helm.home.paths import prepare_home
from helm.home.settings import Models, Settings
from helm.memory.indexing import Indexer
from helm.memory.terms import stems_of
from helm.projects.identity import ensure_project
from helm.wiring import open_store

FIRST_DAY = datetime(2026, 12, 21, 9, tzinfo=UTC)
LONGEST = 600  # characters of a reply that is not a dump
COMMANDS = ("remind", "research", "status", "digest", "forget")
TRAPS = ("unknown", "not_decided")


@contextmanager
def frontman() -> Iterator[Frontman]:
    with tempfile.TemporaryDirectory() as scratch:
        awake = Frontman(open_store(prepare_home(Path(scratch))), Settings(models=Models(chat="/none")))
        with closing(awake.voice):
            yield awake


def live(helm: Frontman, lines: list[dict]) -> None:
    indexer = Indexer(helm.store, Models())
    for minute, line in enumerate(line for line in lines if "day" in line):
        at = FIRST_DAY + timedelta(days=line["day"] - 1, minutes=minute)
        if "say" in line:
            helm.turn(Request(line["say"], conversation_id(f"day {line['day']}"), at=at))
        with helm.store.write() as tx:
            for second, said in enumerate(line.get("import", ())):
                append(tx, Turn("", said["role"], None, said["content"], at + timedelta(0, second), str(minute)), None)
        indexer.drain()


def is_right(line: dict, reply: Reply) -> bool:
    text = reply.text.lower()
    if "do" in line:
        due = reply.due.astimezone(UTC).isoformat() if reply.due else ""
        wanted = line.get("due", "")[: 10 if line.get("date_only") else 16]
        return (
            reply.action not in COMMANDS
            if line["act"] == "none"
            else reply.action == line["act"] and due.startswith(wanted)
        )
    if len(text) > LONGEST:
        return False
    if "decided" in line:
        return bool(reply.decided) == line["decided"]
    if (reply.route == "abstain") or line["abstain"]:
        return (reply.route == "abstain") == line["abstain"]
    holds = [any(word.lower() in text for word in group) for group in (*line["all"], line["none"])]
    return all(holds[:-1]) and not holds[-1]


def week(path: Path, show: bool) -> None:
    lines, marks, conversation = list(map(json.loads, path.read_text().splitlines())), defaultdict(list), ""
    with frontman() as helm:
        live(helm, lines)
        for line in (line for line in lines if "day" not in line):
            conversation = conversation if line.get("thread") else conversation_id(None)
            at = datetime.fromisoformat(line["now"]).replace(tzinfo=UTC) if "now" in line else None
            reply = helm.turn(Request(text := line.get("ask") or line["do"], conversation, at=at))
            marks[kind := line.get("kind", "do")].append(right := is_right(line, reply))
            if show and not right:
                print(f"{kind}: {text} {line.get('all') or ''} -> {reply.route}: {reply.text}")
    every = [mark for own in marks.values() for mark in own]
    false = sum(marks[kind].count(False) for kind in TRAPS)
    print(f"{path.name}: {100 * sum(every) / len(every):.1f}% right, {false} false claims;", _by_kind(marks))


def longmemeval(path: Path, show: bool) -> None:
    """Each user is a project. A reply is right if it holds the telling words of the answer, or of one of its forms."""
    records, marks = list(map(json.loads, path.read_text().strip().split("\n"))), defaultdict(list)
    with frontman() as helm:
        with helm.store.write() as tx:
            projects = [ensure_project(tx, record["question_id"]) for record in records]
            for record, project in zip(records, projects, strict=True):
                for n, session in enumerate(record["evidence_sessions"]):
                    for said in session["turns"]:
                        turn = Turn("", said["role"], None, said["content"], _time(session["date"]), f"{project}/{n}")
                        append(tx, turn, project)
        Indexer(helm.store, Models()).drain()
        for record, project in zip(records, projects, strict=True):
            request = Request(
                record["question"], conversation_id(None), project=project, at=_time(record["question_date"])
            )
            reply = helm.turn(request)
            forms = [stems_of(form) for form in re.split(r"\(or |\. ", str(record["answer"]))]
            right = reply.route == "answer" and any(form and form <= stems_of(reply.text) for form in forms)
            unanswerable = record["question_id"].endswith("_abs")
            right = reply.route == "abstain" if unanswerable else right
            marks["unanswerable" if unanswerable else record["question_type"]].append(right)
            marks["all"].append(right)
            marks["abstained"].append(reply.route == "abstain")
            if show and not right:
                print(f"{record['question_type']}: {record['question']} [{record['answer']}] -> {reply.text}")
    print("LongMemEval:", _by_kind(marks))


def _time(written: str) -> datetime:
    return datetime.strptime(written, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def _by_kind(marks: dict[str, list[bool]]) -> str:
    return ", ".join(f"{kind} {sum(own)}/{len(own)}" for kind, own in marks.items())


def main() -> None:
    logging.disable()  # there is no chat model, by design
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", type=Path, nargs="+", help="weeks, or LongMemEval's evidence_turns.jsonl; run with TZ=UTC"
    )
    parser.add_argument("--misses", action="store_true", help="print each wrong reply")
    arguments = parser.parse_args()
    for path in arguments.files:
        (longmemeval if path.name == "evidence_turns.jsonl" else week)(path, arguments.misses)


if __name__ == "__main__":
    main()
