"""Putting a quote into a reply: who said it and when, and what has become of it since."""

from helm.frontman.quotes import Quote
from helm.prose import day
from helm.store.events import Authority

_OTHERS = {Authority.ASSISTANT: "an assistant", Authority.PERSON: "someone", Authority.EXTERNAL: "a document"}


def quoting(quote: Quote, sir: str) -> str:
    hit, outdated = quote.hit, quote.outdated
    if outdated and (later := outdated.superseded_by):
        return (
            f"As of {day(later.at)}{sir}, the record says: “{later.text}” That replaced what was said on {day(hit.at)}."
        )
    who = hit.who if hit.speaker or hit.authority is Authority.OPERATOR else _OTHERS.get(hit.authority, "a source")
    said = f"{'By' if hit.undated else 'On'} {day(hit.at)}{sir}, {who} {'decided' if quote.ruling else 'said'}: “{quote.text}”"
    if outdated:
        return f"{said} You have since revoked that as a decision."
    for standing in (standing for standing in hit.statements if standing.text in quote.text):
        if other := standing.disputed_by:
            return f"{said} That is disputed: on {day(other.at)} it was “{other.text}”"
        if standing.stale:
            return f"{said} That may be out of date: {standing.stale}."
    return said
