"""A digest as one screen of text, and as a few sentences."""

import textwrap
from collections.abc import Iterator

from msgspec.structs import replace

from helm.briefing.calendar.today import with_room
from helm.briefing.items import REVIEW, dated
from helm.briefing.records import Digest, Item, Section
from helm.prose import counted, day, one_line

WIDTH, HEIGHT = 100, 24
_MARGIN = 10
_NOUNS = {"conflict": "Conflict: ", "belief": "Belief: ", "order": "Order: "}


def rendered(digest: Digest) -> str:
    if not digest.items:
        spent = f"spent {_spent(digest)}" if _spent(digest) else ""
        banked = f"banked {counted(count, 'message')}" if (count := sum(t.messages for t in digest.banked)) else ""
        return "; ".join(filter(None, (f"{_date(digest)}: nothing needs you", banked, spent, _waiting(digest)))) + "."
    lines = _screen(digest, tight=False)
    if len(lines) > HEIGHT:
        lines = list(filter(None, _screen(digest, tight=True)))
    if (over := len(lines) - HEIGHT) > 0:
        items = digest.calendar.items
        fewer = with_room(items, max(1, len(items) - over))
        shorter = replace(digest, calendar=Section(fewer.items, fewer.more + digest.calendar.more))
        lines = list(filter(None, _screen(shorter, tight=True)))
    return "\n".join(lines).rstrip()


def spoken(digest: Digest) -> str:
    """For the chat, or a phone: what needs the operator and what failed, with no ids or commands."""
    needs, count = digest.needs.items, len(digest.needs.items) + digest.needs.more
    parts = [f"{counted(count, 'thing needs', 'things need')} you." if needs else "Nothing needs you."]
    parts += [f"{_sentence(one_line(item.text, 110))} {item.why.partition('. ')[0].rstrip('.')}." for item in needs]
    if failed := digest.failed.items:
        parts.append(_sentence(f"An order failed: {failed[0].text}" if failed[0].kind == "order" else failed[0].text))
    if digest.to_review:
        parts.append(f"{counted(digest.to_review, 'question awaits', 'questions await')} your review.")
    return " ".join(parts)


def _screen(digest: Digest, *, tight: bool) -> list[str]:
    """When it is tight, the lesser news gets one line each."""
    room = 1 if tight else 2

    def lesser(label: str, section: Section) -> Iterator[str]:
        return _section(label, section.cut(room), room)

    return [
        f"Digest for {_date(digest)}" + (f", since {dated(digest.since, digest.at)}" if digest.since else ""),
        "",
        *(_needs(digest.needs, room) if digest.needs.items else ["Nothing needs you."]),
        "",
        *_section("Failed", digest.failed.cut(2) if tight else digest.failed, room),
        *_section("Calendar", digest.calendar, room),
        *lesser("Today", digest.today),
        *_labelled("Banked", _banked(digest)),
        *lesser("Decided", digest.decided),
        *_section("Found", digest.found, 2 if len(digest.found.items) < 3 else room),
        *lesser("Outdated", digest.retired),
        *lesser("Finished", digest.finished),
        *_labelled("Spent", _spent(digest)),
        *_labelled("Review", _waiting(digest)),
    ]


def _date(digest: Digest) -> str:
    return f"{digest.at.astimezone():%a} {day(digest.at)}"


def _waiting(digest: Digest) -> str:
    return f"{counted(digest.to_review, 'question')} to rule on: `{REVIEW}`" if digest.to_review else ""


def _needs(needs: Section, room: int) -> Iterator[str]:
    yield "Needs you" + (f" ({needs.more} more can wait)" if needs.more else "")
    for number, item in enumerate(needs.items, 1):
        yield from _folded(f"  {number}. ", item.text, room)
        yield from _folded("     ", item.why, 2, f"`{item.command}`" if item.command else "")


def _section(label: str, section: Section, room: int) -> Iterator[str]:
    """Items that share a command give it once, after the last of them."""
    for place, item in enumerate(section.items):
        later = section.items[place + 1 :]
        command = "" if item.command in (None, REVIEW, *(other.command for other in later)) else f"`{item.command}`"
        more = f"(+{section.more:,} more)" if section.more and not later else ""
        yield from _folded(("" if place else label).ljust(_MARGIN), _brief(item), room, f"{command} {more}".strip())


def _brief(item: Item) -> str:
    why = "" if item.kind == "conflict" else item.why  # the word says it
    return _NOUNS.get(item.kind, "") + (f"{_sentence(item.text)} {why}" if why else item.text)


def _labelled(label: str, text: str) -> list[str]:
    return _folded(label.ljust(_MARGIN), text, 1) if text else []


def _folded(lead: str, text: str, most: int, tail: str = "") -> list[str]:
    """The text is cut to fit. The tail holds a command, so it is never cut or broken."""
    width = WIDTH - len(lead)
    lines = textwrap.wrap(one_line(text, 400), width, max_lines=most, placeholder="…", break_on_hyphens=False) or [""]
    if tail and len(lines) < most and len(lines[-1]) + len(tail) >= width:
        lines.append(tail)
    elif tail:
        lines[-1] = f"{one_line(lines[-1], width - len(tail) - 1)} {tail}"
    return [(" " * len(lead) if place else lead) + line for place, line in enumerate(lines)]


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!", "…", "”")) else f"{text}."


def _banked(digest: Digest) -> str:
    nouns = "message", "statement", "decision", "promise"
    totals = {noun: sum(getattr(tally, f"{noun}s") for tally in digest.banked) for noun in nouns}
    counts = ", ".join(counted(total, noun) for noun, total in totals.items() if total)
    names = [tally.name for tally in digest.banked if tally.name and tally.messages]
    return f"{counts} ({', '.join(names[:3])}{', …' if names[3:] else ''})" if names else counts


def _spent(digest: Digest) -> str:
    spent = sum(tally.spent for tally in digest.banked)
    return "" if not spent else f"${spent:.2f}" if spent >= 0.005 else "under a cent"
