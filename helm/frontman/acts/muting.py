"""“Stop telling me about that”: a reminder is cancelled, and anything else is kept out of nudges and digests."""

import re

from helm.briefing import muting
from helm.errors import BadInput
from helm.frontman.acts.records import Acted, Call, Outcome, quoted
from helm.memory.terms import stems_of
from helm.orders.reminders import cancel_reminder, reminders

# What is said of the muting, and not of what is to be muted.
_ASKING = stems_of(
    """stop quit mute silence cancel delete remove drop tell remind reminder nudge nag alert mention bring show surface
    raise hear want go shut pipe spare leave keep enough already anymore never one thing update digest please helm don t
    s no not need ok"""
)
_OF_A_SUBJECT = re.compile(r"remind|nudge|alarm|cancel|\babout\b", re.IGNORECASE)  # "stop calling me" has none


def mute(call: Call) -> Outcome:
    store, project, wanted = call.store, call.request.project, stems_of(call.words) - _ASKING
    if not wanted and "reminder" not in call.words.lower():
        try:
            subject = muting.mute(store, None, project)
        except BadInput:
            return Outcome(f"I have raised nothing yet{call.sir}, so nothing was muted.", Acted("mute"))
        raisers = store.column("SELECT event FROM raised WHERE id = ? ORDER BY seq DESC LIMIT 1", subject.id)
        return _muted(call, subject.id, subject.text or "", raisers)
    named = reminders(store, project) if _OF_A_SUBJECT.search(call.words) else []
    coming = {each.id: (each.text, [each.id]) for each in named}
    items = muting.mutable(store, project)
    others = {item.id: (item.text, list(item.sources)) for item in items if item.kind != "reminder"}
    fitting = {key: each for key, each in coming.items() if wanted <= stems_of(each[0])}
    if wanted and not (fitting and "remind" in call.words.lower()):
        fitting |= {key: each for key, each in others.items() if wanted <= stems_of(each[0])}
    if not fitting:
        return Outcome(f"Nothing that I bring up matches that{call.sir}, so nothing was muted.", Acted("mute"))
    if len(fitting) > 1:
        several = list(fitting.values())[:3]
        text = f"That could be {' or '.join(quoted(text, 60) for text, _ in several)}{call.sir}. Ask again, naming one."
        return Outcome(text, Acted("mute"), [source for _, sources in several for source in sources])
    [(key, (text, sources))] = fitting.items()
    if key in coming:
        cancel_reminder(store, key)
        return Outcome(f"I cancelled the reminder{call.sir}: {quoted(text)}.", Acted("cancel", made=(key,)), sources)
    return _muted(call, muting.mute(store, key, project).id, text, sources)


def _muted(call: Call, subject: str, text: str, sources: list[str]) -> Outcome:
    said = f"Muted{call.sir}: {quoted(text)}. It stays on record, out of nudges and digests."
    return Outcome(said, Acted("mute", made=(subject,)), sources)
