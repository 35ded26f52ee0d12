"""The last five questions: where the work stands, and what to do about it."""

from collections.abc import Iterator

from helm.continuity.capsule.lines import Section
from helm.continuity.revival.bindings import AMONG
from helm.continuity.revival.canon import research
from helm.continuity.revival.dossier import SHOWN, Dossier, Sentence
from helm.continuity.revival.freshness import STALE, Checked
from helm.continuity.revival.records import State
from helm.memory.truth.conflicts import conflicts
from helm.orders.records import find_order
from helm.prose import counted, day
from helm.store.events import SHORT_ID

DORMANT = 14  # days

_STALE = f"SELECT count(DISTINCT id) FROM stale_statements CROSS JOIN statements ON id = statement WHERE {AMONG}"
_FIELDS = {
    "decisions": "the decisions",
    "plan": "the objective",
    "working": "the working result",
    "accepted": "the accepted result",
    "orders": "the open orders",
    "blocked": "what is blocked",
    "conflicts": "the conflicts",
    "bindings": "the bindings",
    "receipts": "the receipts",
    "next": "what is next",
}


def implementation(facts: Dossier) -> Iterator[Sentence]:
    yield from map(_place, facts.places)
    done = facts.lines(Section.DONE, "Reported as done:")
    if done and not any(each.found for each in facts.places):
        yield Sentence(f"No repository could be checked; {facts.command('project bind')} with a folder binds one.")
    yield from done


def evidence(facts: Dossier) -> Iterator[Sentence]:
    if facts.chats:
        last, verb = facts.chats[0], "is" if len(facts.chats) == 1 else "are"
        text = f"{counted(len(facts.chats), 'conversation')} {verb} on record, up to {day(last.at)} ({last.target})."
        days = (facts.now - last.at).days
        yield Sentence(text + f" Nothing has been said for {counted(days, 'day')}." * (days >= DORMANT), (last.id,))
    for each in facts.places:
        verdict = "Stale" if each.freshness in STALE else "Current" if each.found else None
        if verdict or each.freshness == "unknown":
            how = {
                "fresh": "is as it was last verified",
                "moved": "has changed since it was last verified",
                "unknown": "is never fetched",
            }
            text = f"{verdict or 'Unknown'}: {each.binding.target} {how.get(each.freshness, each.detail)}."
            yield Sentence(text, (each.binding.id,))
    yield from research(facts, "established", "Research established:")
    if stale := facts.store.value(_STALE, facts.scope):
        yield Sentence(f"{facts.command('stale --project')} lists {counted(stale, 'statement')} flagged as stale.")
    for event in facts.latest.untrusted[:SHOWN]:
        yield Sentence("A checkpoint does not match its digest, and is not trusted.", (event,))


def blocked(facts: Dossier) -> Iterator[Sentence]:
    yield from _obstacles(facts)
    yield from facts.lines(Section.OPEN, "Open:")


def known_good(facts: Dossier) -> Iterator[Sentence]:
    good, working, checkpoint = next(iter(facts.accepted), None), facts.working, facts.latest.checkpoint
    if good:
        yield Sentence(f"On {day(good.at)} you accepted {good}", (good.event,))
    elif working or checkpoint:
        yield Sentence("Unknown: you have accepted no result; `helm project accept REF` does.")
    if working and not (good and good.of == working.of):
        yield Sentence(
            f"The working result, of {day(working.at)}, is not the accepted one: {working}"
            if good
            else f"The working result, of {day(working.at)}: {working}",
            (working.event,),
        )
    if checkpoint:
        text = f"The last checkpoint is of {day(checkpoint.at)} ({checkpoint.boundary}), and its digest matches."
        yield Sentence(f"{text} {_since(checkpoint.state, facts.state)}", (checkpoint.id,))


def next_action(facts: Dossier) -> Iterator[Sentence]:
    """One, and first whatever waits on the operator."""
    for order in (find_order(facts.store, order) for order in facts.state.blocked):
        if order.status == "waiting":
            yield Sentence(
                f"Answer the waiting order; `helm order show {order.id[:SHORT_ID]}` has its question.", (order.id,)
            )
            return
    actions = [
        *(
            Sentence(f"Find {each.binding.target} and bind it again, or unbind it.", (each.binding.id,))
            for each in _lost(facts)
        ),
        *(Sentence("Settle the conflict, with `helm conflicts`.", (event,)) for event in facts.state.conflicts),
        *facts.lines(Section.NEXT, "Next on record:", 1),
        *(Sentence(f"Deal with the return ({each.origin}), in `helm inbox`.", (each.id,)) for each in facts.waiting),
        *facts.lines(Section.OPEN, "Take up what was last left open:", 1),
    ]
    if facts.working and facts.working.of not in (result.of for result in facts.accepted):
        ref = facts.working.of[:SHORT_ID]
        text = f"Check the working result, and if it is good, run `helm project accept {ref}`."
        actions.append(Sentence(text, (facts.working.event,)))
    yield from actions[:1]


def _obstacles(facts: Dossier) -> Iterator[Sentence]:
    for order in (find_order(facts.store, order) for order in facts.state.blocked[-SHOWN:]):
        how = "waits for your answer to" if order.status == "waiting" else "failed:"
        why = facts.quoted(order.question or order.error or "")
        yield Sentence(f"The order {facts.quoted(order.text)} {how} {why}", (order.id,))
    for conflict in conflicts(facts.store, facts.project, SHOWN, own=True):
        earlier, later = conflict.statements
        text = f"{facts.quoted(earlier.text)} conflicts with the later {facts.quoted(later.text)}"
        yield Sentence(text, (earlier.message, later.message))
    yield from map(_place, _lost(facts))


def _lost(facts: Dossier) -> list[Checked]:
    return [each for each in facts.places if each.binding.by_operator and each.freshness in ("missing", "unreadable")]


def _place(checked: Checked) -> Sentence:
    return Sentence(str(checked), (checked.binding.id,))


def _since(then: State, now: State) -> str:
    changed = [words for field, words in _FIELDS.items() if getattr(then, field) != getattr(now, field)]
    return f"Changed since: {', '.join(changed)}." if changed else "The record has not changed since."
