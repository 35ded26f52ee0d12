"""Follows the ledger, and takes a checkpoint of each changed project once it reaches a boundary."""

import re
from datetime import datetime

from helm.continuity.revival.records import Checkpointed, Verified
from helm.memory.statements.readings import count_unread
from helm.store.ledger import Store

CURSOR = "checkpointed"
BATCH = 20_000  # events
SWITCH = 5 * 60  # seconds of quiet after which talk in another project is a change of topic
SESSION = 30 * 60  # of quiet, which end a session
DORMANT = 7 * 24 * 3600  # since anything was said
MOST_DORMANT = 5  # checkpoints for one import of old history; `resurrect` needs none

_AS_A_COMMAND = r"""(?:^|["':;&|(]|\\n)\s*(?:npx )?"""
_MARKS = {
    "branch merge": re.compile(_AS_A_COMMAND + r"(?:git merge|gh pr merge|glab mr merge)(?![\w-]| --abort)", re.M),
    "deployment": re.compile(
        _AS_A_COMMAND
        + r"(?:(?:npm|pnpm|yarn|cargo|uv|poetry)(?: run)? publish|twine upload|(?:kubectl|terraform) apply"
        r"|vercel (?:deploy|--prod)|(?:fly|flyctl|netlify|wrangler|firebase|make|npm run) deploy|gh release create)\b",
        re.M,
    ),
}
_MERGE_COMMIT = re.compile(r"Merge (?:branch|pull request|remote-tracking branch) ")

# What a checkpoint itself writes is no change. An import names its projects today, however old its talk is.
_ACTIVITY = "type IN ('message', 'return', 'post') OR authority = 'operator' AND type NOT GLOB 'project.*'"
_CHANGES = f"""SELECT project, max(seq), max(unixepoch(recorded_at)), coalesce(
                   max(unixepoch(said_at)) FILTER (WHERE {_ACTIVITY}),
                   (SELECT unixepoch(said_at) FROM events WHERE project = new.project AND type = 'message' ORDER BY seq DESC),
                   0
               ) FROM events AS new NOT INDEXED WHERE seq > ? AND seq <= ? AND project NOT NULL
                   AND type NOT IN ('{Checkpointed.TYPE}', '{Verified.TYPE}') GROUP BY project"""
_RECENT_ACTS = """SELECT project, type, substr(body ->> 'text', 1, 4000) FROM events JOIN payloads USING (seq)
                  WHERE seq > ? AND seq <= ? AND +project NOT NULL AND unixepoch(said_at) > ?
                      AND (type IN ('tool_call', 'command') OR type = 'return' AND authority = 'repository')"""
_OWE = """INSERT INTO checkpoints_owed VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET seq = excluded.seq,
          recorded = excluded.recorded, said = max(said, excluded.said), boundary = coalesce(excluded.boundary, boundary)"""


def take_due(store: Store, now: datetime, day_is_over: bool = False) -> int:
    """How many were taken. With nothing new it costs three look-ups and writes nothing."""
    moment = now.timestamp()
    _follow(store, moment)
    owed = store.rows("SELECT project, seq, recorded, said, boundary FROM checkpoints_owed ORDER BY said DESC")
    if not owed or (count_unread(store) and not day_is_over):  # what is not yet banked would be missing from it
        return 0
    importing = any(moment - said > DORMANT and moment - recorded < SESSION for _, _, recorded, said, _ in owed)
    taken = dormant = 0
    for project, seq, recorded, said, boundary in owed:
        if moment - said > DORMANT:
            if importing and not day_is_over:
                continue
            dormant += 1
            boundary = "inactivity"
        elif not boundary and (day_is_over or moment - recorded >= SESSION):
            boundary = "session end"
        elif not boundary and moment - recorded >= SWITCH and _talking_elsewhere(store, project, seq, said):
            boundary = "topic switch"
        if boundary:
            taken += _settle(store, project, seq, boundary if dormant <= MOST_DORMANT else None)
    return taken


def _follow(store: Store, moment: float) -> None:
    while (start := store.cursor(CURSOR)) < (end := min(store.head().seq, start + BATCH)):
        changes = store.rows(_CHANGES, start, end)
        acts = store.rows(_RECENT_ACTS, start, end, moment - SESSION)
        marked = {project: mark for project, kind, text in acts if (mark := _mark(kind, text))}
        with store.write() as tx:
            for change in changes:
                tx.execute(_OWE, *change, marked.get(change[0]))
            tx.move_cursor(CURSOR, end)


def _mark(kind: str, text: str) -> str | None:
    if kind == "return":
        return "branch merge" if _MERGE_COMMIT.match(text) else None
    return next((boundary for boundary, command in _MARKS.items() if command.search(text)), None)


def _talking_elsewhere(store: Store, project: str, seq: int, said: int) -> bool:
    sql = """SELECT 1 FROM events WHERE seq > ? AND type = 'message' AND authority = 'operator'
             AND project IS NOT ? AND unixepoch(said_at) > ? LIMIT 1"""
    return bool(store.rows(sql, seq, project, said))


def _settle(store: Store, project: str, seq: int, boundary: str | None) -> bool:
    from helm.continuity.revival.checkpoints import take_checkpoint  # an idle dreamer never loads it

    taken = boundary is not None and take_checkpoint(store, project, boundary) is not None
    with store.write() as tx:
        tx.execute("DELETE FROM checkpoints_owed WHERE project = ? AND seq = ?", project, seq)
    return taken
