"""“Stop telling me this.” A muted thing is in no later nudge or digest, and is otherwise as it was."""

from datetime import UTC, datetime

from msgspec import Struct

from helm.briefing.digest import present_digest
from helm.briefing.items import promise_item
from helm.briefing.records import Item, Muted
from helm.errors import BadInput
from helm.memory.promises.owed import promises
from helm.orders import outbox
from helm.projects.lineage import members
from helm.store.events import Authority
from helm.store.ledger import SHORTEST_ID, Reader, Store


class Subject(Struct, frozen=True):
    id: str
    text: str | None  # None if no digest or nudge on record holds it


def mute(store: Store, beginning: str | None = None, project: str | None = None) -> Subject:
    """With no id, the last thing raised: the latest nudge, or the first item of the latest digest."""
    subject = _last_raised(store, project) if beginning is None else _named(store, beginning, project)
    with store.write() as tx:
        if not tx.rows("SELECT 1 FROM muted WHERE id = ?", subject.id):
            tx.append(Muted(subject.id, True), Authority.OPERATOR, project=project)
        for event in tx.column("SELECT event FROM raised JOIN nudges USING (seq) WHERE id = ?", subject.id):
            outbox.withdraw(tx, event)
    return subject


def unmute(store: Store, beginning: str | None = None, project: str | None = None) -> Subject:
    """With no id, the last thing muted."""
    with store.write() as tx:
        subjects = muted(tx, project)
        if beginning is None and not subjects:
            raise BadInput("Nothing is muted.")
        subject = subjects[-1] if beginning is None else _one(subjects, beginning, "is muted")
        tx.append(Muted(subject.id, False), Authority.OPERATOR, project=project)
    return subject


def muted(store: Reader, project: str | None = None) -> list[Subject]:
    """Oldest first."""
    sql = """SELECT muted.id, (SELECT text FROM raised WHERE id = muted.id AND (?1 IS NULL OR project = ?1) ORDER BY seq DESC) AS text
             FROM muted JOIN events USING (seq) WHERE ?1 IS NULL OR project = ?1 OR text IS NOT NULL ORDER BY seq"""
    return [Subject(*row) for row in store.rows(sql, project)]


def mutable(store: Store, project: str | None) -> list[Item]:
    """What Helm might bring up. A project cannot silence what it reads only by a grant."""
    items = present_digest(store, datetime.now(UTC), project).items
    items += [promise_item(store, promise, "") for promise in promises(store, project)]
    own = members(store, project) if project else None
    return [item for item in items if own is None or item.project in own]


def _last_raised(store: Reader, project: str | None) -> Subject:
    """What the operator has seen comes before what is still on its way to them."""
    sql = """SELECT id, text FROM raised WHERE ?1 IS NULL OR project = ?1
             ORDER BY EXISTS (
                 SELECT 1 FROM posts LEFT JOIN receipts ON post = posts.id WHERE about = event AND delivered IS NOT 1
             ), seq DESC, place LIMIT 1"""
    for row in store.rows(sql, project):
        return Subject(*row)
    raise BadInput("Helm has raised nothing yet; give the id of what it is to keep quiet about.")


def _named(store: Store, beginning: str, project: str | None) -> Subject:
    sql = "SELECT id, text FROM raised WHERE id >= ?1 AND id < ?1 || '~' AND (?2 IS NULL OR project = ?2) ORDER BY seq"
    subjects = [Subject(*row) for row in store.rows(sql, beginning.lower(), project)]
    if not subjects:
        subjects = [Subject(item.id, item.text) for item in mutable(store, project)]
    return _one(subjects, beginning, "has been raised")


def _one(subjects: list[Subject], beginning: str, state: str) -> Subject:
    found = {s.id: s for s in subjects if len(beginning) >= SHORTEST_ID and s.id.startswith(beginning.lower())}
    if not found:
        raise BadInput(f"Nothing with the id {beginning!r} {state}.")
    if len(found) > 1:
        raise BadInput(f"More than one id begins {beginning!r}; give more of it.")
    return found.popitem()[1]
