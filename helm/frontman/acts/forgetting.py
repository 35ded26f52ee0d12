"""Forgetting: one turn shows what would go, and only a plain yes in the next erases it."""

import re

from helm.frontman.acts.records import Acted, Call, Outcome, last_standing, quoted
from helm.memory.forgetting import Selection, forget, select
from helm.memory.recall.hits import Query
from helm.memory.terms import content_words, stem, stems_of
from helm.prose import counted
from helm.store.ledger import listed

MOST = 500  # records; more is a job for the command line, which can list them
MOST_SHOWN = 3

# What is said of the forgetting, and not of what is to be forgotten.
_ASKING = stems_of(
    """forget erase delete remove wipe purge scrub expunge ditch drop strike clear rid get stop store keep please helm ok
    okay um want need like say said tell told mention know just last earlier ever everything anything thing stuff fact
    note record memory message trace head old wrong completely entirely s"""
)
_ASSENT = frozenset(
    """yes y yeah yep yup sure ok okay confirm confirmed definitely absolutely please do go ahead on proceed erase delete
    wipe it them that those all of i am i'm""".split()  # noqa: SIM905
)
_OPENS = re.compile(
    r"(?:y|yes|yeah|yep|yup|sure|ok|okay|confirm\w*|definitely|absolutely|proceed|do|go|please|erase|delete)\b"
)


def assents(text: str) -> bool:
    """Erasure cannot be undone, so this is exact: "yes, but not the first" and "ok, forget it" are no assent."""
    lowered = text.strip().lower().replace("’", "'")
    if lowered.startswith("yes"):
        lowered = re.sub(r"\b(?:forget|thanks)\b", "", lowered)
    return bool(_OPENS.match(lowered)) and "?" not in text and set(re.findall(r"[\w']+", lowered)) <= _ASSENT


def preview(call: Call) -> Outcome:
    return offer(call, _matching(call))


def offer(call: Call, doomed: list[str]) -> Outcome:
    sql = """SELECT id, body ->> 'text', body ->> 'asks' IS NULL AND authority != 'inferred' FROM events JOIN payloads USING (seq)
             WHERE id IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR project = ?2) AND body ->> 'text' IS NOT NULL
             AND body ->> 'route' IS NULL AND id != ?3 ORDER BY seq DESC"""
    found = call.store.rows(sql, listed(doomed), call.request.project, call.message.id)
    # Questions, and what Helm concluded, are shown only if the words are nowhere else.
    records = [(record, text) for record, text, told in found if told or not any(row[2] for row in found)]
    if not records:
        return Outcome(f"I find nothing on record about that{call.sir}, so nothing was erased.", Acted("forget"))
    if len(records) > MOST:
        advice = "That is too many to show here, so nothing was erased; `helm forget --query` lists them first."
        return Outcome(f"{counted(len(records), 'record')} match{call.sir}. {advice}", Acted("forget"))
    shown = "; ".join(quoted(text, 80) for _, text in records[:MOST_SHOWN])
    more = f"; and {len(records) - MOST_SHOWN:,} more" if records[MOST_SHOWN:] else ""
    return Outcome(
        f"That would erase {counted(len(records), 'record')} for good, with this request and whatever repeats "
        f"{'them' if records[1:] else 'it'}: {shown}{more}. Shall I{call.sir}? Say yes to erase.",
        Acted("forget", awaits="confirmation", about=(*doomed, call.message.id)),
        [record for record, _ in records[:MOST_SHOWN]],
    )


def erase(call: Call, offered: Acted) -> Outcome:
    forgotten = forget(call.store, offered.about)
    beyond = counted(len(forgotten.backups_beyond_reach), "backup")
    caveat = f" I could not reach {beyond}, which may still hold it." if forgotten.backups_beyond_reach else ""
    return Outcome(
        f"Erased{call.sir}, with all that derived from it.{caveat}", Acted("forget", made=(call.message.id,))
    )


def _matching(call: Call) -> list[str]:
    """What holds every word of the subject, or else the closest that hold most. With no subject, the last thing told."""
    store, project = call.store, call.request.project
    subject = [word for word in content_words(call.words) if stem(word) not in _ASKING]
    if not subject:
        told = [said.id for said in call.said_before() if not said.payload.asks][:1]
        last = last_standing(store, call.request)
        return list(last.payload.made) if last and told and told[0] in last.payload.made else told
    query, wanted = " ".join(subject), set(map(stem, subject))
    hits = [hit for hit in call.recall.search(Query(query, 20, project, evidence_only=True)) if hit.kind != "entity"]
    hits = [hit for hit in hits if project in (None, hit.project)]  # it reads more than it may erase
    shares = {hit.id: len(wanted & stems_of(hit.text)) / len(wanted) for hit in hits if hit.id != call.message.id}
    best = max(shares.values(), default=0)
    close = [hit for hit, share in shares.items() if share == best > 0.5]
    return list(dict.fromkeys([*select(store, Selection(query=query, project=project)), *close]))
