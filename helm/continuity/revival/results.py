"""The working result, which is the latest work, and the accepted one, which only the operator's act makes."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from helm.continuity.capsule.lines import Capsule, Section
from helm.continuity.revival.bindings import AMONG, bindings
from helm.continuity.revival.freshness import SHORT_COMMIT
from helm.continuity.revival.records import Accepted
from helm.continuity.revival.repositories import find_commit
from helm.errors import BadInput
from helm.projects.lineage import members
from helm.prose import one_line
from helm.store.events import Authority
from helm.store.ledger import Reader, Store, listed
from helm.store.log import LogLine, log_lines

LONGEST_REF = 250
WIDTH = 240

_LATEST_OF_EACH = (
    f"SELECT max(seq) FROM posts WHERE kind = 'result' AND {AMONG}",
    f"SELECT max(seq) FROM results WHERE confidence != 'retracted' AND {AMONG}",
    f"SELECT seq FROM returns WHERE status != 'dismissed' AND {AMONG} ORDER BY said DESC, seq DESC LIMIT 1",
    f"SELECT max(v.seq) FROM live_bindings JOIN verifications AS v ON binding = id WHERE {AMONG}",
)
_NOUNS = {"post": "an order's result", "result": "a research result", "return": "a return", "message": "a message"}


class Result(Struct, frozen=True):
    event: str  # the work, or the act that accepted it
    project: str
    of: str  # a commit's hash, or a record's id
    what: str
    text: str
    at: datetime

    def __str__(self) -> str:
        return f"{self.what}, “{self.text}”" if self.text else self.what


def working_result(store: Reader, project: str, capsule: Capsule) -> Result | None:
    """The latest of the results, the returns, the verified commits and what a conversation reported as done."""
    scope = listed(members(store, project))
    seqs = [store.value(sql, scope) for sql in _LATEST_OF_EACH]
    records = log_lines(store, "WHERE seq IN (SELECT value FROM json_each(?))", listed(seqs))
    found = [_work(record) for record in records if record.text or record.details.get("head")]
    done = {line.evidence[0]: line.text for line in capsule.lines if line.section is Section.DONE}
    sql = f"SELECT id, project, said_at FROM events WHERE id IN (SELECT value FROM json_each(?2)) AND +{AMONG}"
    found += [
        Result(event, owner, event, "work reported as done", one_line(done[event], WIDTH), datetime.fromisoformat(at))
        for event, owner, at in store.rows(sql + " AND type = 'message' ORDER BY seq DESC", scope, listed(done))
    ]
    return max(found, key=lambda result: result.at, default=None)


def accepted_results(store: Reader, project: str) -> list[Result]:
    """Newest first. The first is the last known-good state."""
    clause = f"WHERE seq IN (SELECT seq FROM acceptances WHERE {AMONG}) ORDER BY seq DESC"
    found = []
    for event in store.events(Accepted, clause, listed(members(store, project))):
        commit, record = event.payload.commit, event.parents[0]
        if store.rows("SELECT 1 FROM results WHERE id = ? AND confidence = 'retracted'", record):
            continue
        what = _what(store.value("SELECT type FROM events WHERE id = ?", record), commit)
        found.append(Result(event.id, str(event.project), commit or record, what, event.payload.text, event.said_at))
    return found


def accept(store: Store, ref: str, project: str | None, here: Path) -> Result:
    """The operator's act. With no project, the record tells it, or else the repository that they are in."""
    if not ref or len(ref) > LONGEST_REF or not ref.isprintable():
        raise BadInput("Give a commit, or the id of an order, a result, a return or another record.")
    found = _records(store, ref, project) + _commits(store, ref, project, here)
    if not found:
        raise BadInput(f"{ref!r} is neither a record's id nor a commit of a bound repository (`helm project bind`).")
    if len(found) > 1:
        raise BadInput(
            f"{ref!r} could mean more than one thing; give more of it, or --project, or run this in its folder."
        )
    [(owner, parent, accepted)] = found
    with store.write() as tx:
        if tx.any_erased([parent]):
            raise BadInput("That record has been erased.")
        latest = accepted_results(tx, owner)[:1]
        if not latest or latest[0].of != (accepted.commit or parent):
            tx.append(accepted, Authority.OPERATOR, project=owner, parents=[parent])
        return accepted_results(tx, owner)[0]


def _records(store: Reader, ref: str, project: str | None) -> list[tuple[str, str, Accepted]]:
    event = None
    with suppress(BadInput):
        event = store.find_id(ref)
    if event is None:
        return []
    if store.rows("SELECT 1 FROM orders WHERE id = ?", event):
        event = store.value("SELECT id FROM posts WHERE about = ? AND kind = 'result' ORDER BY seq DESC", event)
        if event is None:
            raise BadInput("That order has no result to accept.")
    if store.rows("SELECT 1 FROM results WHERE id = ? AND confidence = 'retracted'", event):
        raise BadInput("That result was retracted, so it cannot be accepted.")
    [record] = log_lines(store, "WHERE id = ?", event)
    if project and record.project and record.project not in members(store, project):
        raise BadInput("That record belongs to another project.")
    if not (owner := project or record.project):
        raise BadInput("That record belongs to no project; name one with --project.")
    work = _work(record)
    return [(owner, record.id, Accepted(work.text, None if work.of == record.id else work.of))]


def _commits(store: Reader, ref: str, project: str | None, here: Path) -> list[tuple[str, str, Accepted]]:
    repositories = [each for each in bindings(store, project) if each.kind == "repository"]
    around = [each for each in repositories if Path(os.path.realpath(here)).is_relative_to(each.target)]
    innermost = [each for each in around if len(each.target) == max(len(other.target) for other in around)]
    for candidates in (innermost, repositories):
        commits = [(each, commit) for each in candidates if (commit := find_commit(each.target, ref))]
        if project is None and candidates is repositories:  # "HEAD" names no project, as a hash does
            commits = [(each, commit) for each, commit in commits if commit.id.startswith(ref.lower())]
        if commits:
            distinct = {(project or each.project, commit): each.id for each, commit in commits}
            return [(owner, bound, Accepted(commit.subject, commit.id)) for (owner, commit), bound in distinct.items()]
    return []


def _work(record: LogLine) -> Result:
    commit = record.source["message_id"] if record.source.get("via") == "commit" else None
    commit = record.details.get("head") if record.type == "binding.verified" else commit
    text = one_line(record.text.partition("\n")[0] if commit else record.text, WIDTH)
    return Result(record.id, str(record.project), commit or record.id, _what(record.type, commit), text, record.at)


def _what(kind: str, commit: str | None) -> str:
    return f"commit {commit[:SHORT_COMMIT]}" if commit else _NOUNS.get(kind, "a record")
