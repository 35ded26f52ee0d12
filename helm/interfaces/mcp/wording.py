"""Records as text for a model to read, within the size that clients take."""

from collections.abc import Iterable

from helm.memory.decisions.rulings import Decision
from helm.memory.entities.cards import Card
from helm.memory.recall.excerpts import excerpt
from helm.memory.recall.hits import Hit
from helm.orders.records import Order
from helm.prose import abridged, day, one_line
from helm.store.events import SHORT_ID, Authority

# Claude Code takes 25,000 tokens, and a token is at least a byte in any script.
LARGEST = 24_000  # bytes
ROOM = LARGEST - 1000  # what is left beside a heading and a last line
WIDTH = 700  # characters shown of a hit
CARD_LINES = 8  # in a section


def clipped(text: str, size: int = ROOM) -> str:
    return text.encode()[:size].decode(errors="ignore")


def fitted(entries: Iterable[str], more: str) -> str:
    """As many whole entries as fit. `more` is added if some do not, with their number that did in place of `{}`."""
    kept, size = list[str](), 0
    for entry in entries:
        if (size := size + len(entry.encode()) + 1) > ROOM:
            return "\n".join([*kept, more.format(len(kept))])
        kept.append(entry)
    return "\n".join(kept)


def voice(authority: str, speaker: str | None) -> str:
    """A speaker's name is only a label in a file, so it never stands in place of the authority."""
    if authority == Authority.OPERATOR:
        return "the operator"
    return f"{authority} ({one_line(speaker, 60)})" if speaker else authority


def hit_entry(hit: Hit, question: str) -> str:
    who = hit.who if hit.research else voice(hit.authority, hit.speaker)
    lines = [
        f"- [{hit.id[:SHORT_ID]}] {hit.when}, {who}, {one_line(hit.where, 80)}: {excerpt(hit.text, question, WIDTH)}"
    ]
    if hit.research and hit.research.grounds:
        lines.append(f"retracted: {one_line(hit.research.grounds)}")
    for standing in hit.statements:
        said = "" if standing.text == hit.text else f" (“{one_line(standing.text)}”)"
        if later := standing.superseded_by:
            lines.append(f"superseded{said} on {day(later.at)} by [{later.id[:SHORT_ID]}]: {one_line(later.text)}")
        elif standing.status in ("revoked", "in_force"):
            lines.append(f"{'revoked' if standing.outdated else 'a decision in force'}{said}")
        if other := standing.disputed_by:
            lines.append(f"disputed{said} on {day(other.at)} by [{other.id[:SHORT_ID]}]: {one_line(other.text)}")
        if standing.stale:
            lines.append(f"may be out of date{said}")
    return clipped("\n  ".join(lines), ROOM // 4)


def decision_entry(made: Decision) -> str:
    details = [("on", made.matter), ("because", made.reason), ("rejected", "; ".join(made.rejected))]
    first = f"- [{made.message[:SHORT_ID]}] {day(made.at)}: {one_line(made.text, WIDTH)}"
    return "\n  ".join([first, *(f"{label}: {one_line(value, 300)}" for label, value in details if value)])


def card_entries(card: Card) -> Iterable[str]:
    yield one_line(f"{card.name}, {card.kind}" + "".join(f"; also {alias}" for alias in card.aliases[1:]), WIDTH)
    sections = {
        **{"Facts": card.facts, "Now": card.state, "How to engage": card.engage, "Moments": card.moments},
        **{"Unknown": card.unknowns, "Superseded": card.superseded},
    }
    for title, lines in sections.items():
        if lines:
            yield f"## {title}" + (f" (the latest {CARD_LINES})" if len(lines) > CARD_LINES else "")
        for line in lines[:CARD_LINES]:
            who = voice(line.authority, line.speaker)
            yield f"- [{line.message[:SHORT_ID]}] {day(line.at)}, {who}: {one_line(line.text, 400)}"


def order_entry(order: Order) -> str:
    return f"- [{order.id[:SHORT_ID]}] {order.status}, {order.kind}: {one_line(order.text)}"


def order_in_full(order: Order, result: str | None) -> str:
    """`result` is the id of the event that holds it."""
    parts = [order_entry(order)]
    if order.question:
        parts.append(f"It waits on the operator, who alone can answer: {one_line(order.question, WIDTH)}")
    if order.error:
        parts.append(f"Trouble: {abridged(order.error, WIDTH)}")
    if order.result and result:
        parts.append(f"Result [{result[:SHORT_ID]}]:\n{page(order.result, 0, ROOM - 8000)}")
    return "\n".join(parts)


def page(text: str, offset: int, size: int = ROOM) -> str:
    shown = clipped(text[offset:], size)
    if (end := offset + len(shown)) < len(text):
        return f"{shown}\n[{len(text) - end:,} more characters: call `evidence` with this id and offset {end}.]"
    return shown
