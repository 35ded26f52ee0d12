"""What an assistant's message put on the table, and which of it a short reply points at."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helm.memory.sentences import is_question
from helm.memory.terms import content_words, stem

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_NUMBERS = ("one", "two", "three", "four", "five", "six")
_ORDINAL, _NUMBER = "|".join(_ORDINALS), "|".join(_NUMBERS)
_LABEL = re.compile(
    rf"""(?:^[ \t]*(?:\#+[ ])?|(?<=[.:;,?][ ])(?:or[ ])?)[*_]*(?:
        (?:option|approach|plan|alternative)[ ](?P<named>\d|[a-f]|{_NUMBER})\b[*_]*(?:[ ]?[:.,)—–-]|[ ]is\b)
        | \(?(?P<bare>\d|[a-f])\)(?=[ *]) | (?P<listed>\d|(?-i:[A-F]))[.:](?=[ *]) | (?P<ordinal>{_ORDINAL}|{_NUMBER})(?:ly)?[,:]
    )[*_]*[ \t]*""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LISTING = re.compile(
    r"(?::|\b(?:c(?:an|ould)|consider|suggest|try|are|about)) [^,:]{2,120}(?:, [^,:]{2,120}){1,4}, or \w"
)
_STEPS = re.compile(
    r"\b(?:(?<!next )steps|process|procedure|flow|sequence|in order)\b[^.?\n]{0,30}:\W*$", re.IGNORECASE
)
_BULLET = re.compile(r"^[-*•] +(.+)", re.MULTILINE)
_POINTER = re.compile(
    rf"""\b(?:option|approach|plan|number|alternative)[ ]?(?P<named>\d|[a-f]|{_NUMBER})\b | \#(?P<hash>\d)\b
    | (?:^\W*|\bthe[ ]|\byour[ ])(?P<ordinal>{_ORDINAL}|1st|2nd|3rd|last|former|latter)
      (?=[ ](?:one|option|approach|idea|suggestion|please|is|sounds|works)\b|[ ]?(?:[,.!;]|$))
    | (?:^\W*|\b(?:with|do|pick|take|try|prefer|for|and|ok|okay|yes|yeah|just),?[ ])\(?(?P<bare>\d|(?-i:[A-F])|[b-d])\)?
      (?=[ ]?(?:[,!;]|\.(?!\d)|$)|[ ](?:please|pls|it[ ]is|is|sounds|works|then|and|but|for[ ]now|because)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_OFFERING = re.compile(
    r"^\W*(?:(?:and|also|alternatively|or|so|if you (?:want|like)),? )?(?:(?:do you |would you )?(?:want|like) (?:me )?to"
    r"|sh(?:all|ould) (?:i|we)|(?:i|we|you) c(?:an|ould)|i(?:['’]d| would)?(?: also)? (?:suggest|recommend|propose|consider|try)"
    r"|(?:how|what) about|either|(?:would you|do you) also (?:want|like) to)(?: also)? ",
    re.IGNORECASE,
)
_RECOMMENDS = re.compile(r"\brecommend|\bI['’]d (?:go|pick|lean|choose|suggest)|\bI (?:lean|suggest|prefer)", re.I)
_CARRY_OUT = re.compile(
    r"^sh(?:all|ould) (?:I|we)\W*$"
    r"|(?:^|\b(?:to|I|we) )(?:go ahead|proceed|(?:do|make|implement|apply|want|set) (?:it|that|this|these|those)\b)[\w ]{0,16}\W*$",
    re.I,
)
_OPENING_YES = re.compile(r"^(?:(?:yes|yeah|yep|ok|okay|fine|right|sure|alright|hmm+)\b\W*)+", re.IGNORECASE)
_SETTLED = re.compile(r"(.+?),? (?:then|it is)\W*", re.IGNORECASE)
_NEGATIVE = re.compile(r"\b(?:no|not|never|drop|skip|without|dont|too|(?:is|are|['’]s) out)\b|n['’]t\b", re.IGNORECASE)
_FILLER = frozenset(
    {"go", "use", "let", "lets", "yes", "yeah", "ok", "okay", "one", "option", "no", "not", "fine", "pick"}
    | {"going", "through", "stick", "take", "choose", "ll"}
)
LONGEST = 300  # characters kept of an option


class Table(NamedTuple):
    options: list[str]  # alternatives, in order
    suggestions: list[str]  # sentences that propose something that would last, in order
    errand: bool  # it closes by offering a chore, such as running the tests, and a yes to that settles nothing
    closing: list[str]


class Choice(NamedTuple):
    chosen: list[str]
    passed_over: list[str]
    certain: bool


def table_of(text: str, closing: list[str], chances: list[dict[str, float]]) -> Table:
    """Given a message, its last sentences, and the chance that each offers a "choice" or an "errand"."""
    options: list[str] = []
    labels, steps = list(_LABEL.finditer(text)), False
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        place = _place(next(group for group in label.groups() if group))
        if place == 0:  # of several lists, the last is the one on offer
            options, steps = [], bool(_STEPS.search(text[max(0, label.start() - 120) : label.start()]))
        if place == len(options) and not steps:
            body = text[label.end() : following.start() if following else None].strip().split("\n")[0]
            options.append(_plain(re.split(r"(?<=[.!]) (?=[^.]*\?$|I['’]d |I (?:would|recommend))", body)[0]))
    offers = [(line, c["choice"] > c["errand"]) for line, c in zip(closing, chances, strict=True) if c["other"] < 0.5]
    suggestions = [line for line, lasting in offers if lasting]
    errand = bool(offers) and not offers[-1][1] and not _CARRY_OUT.search(offers[-1][0])
    if len(options) < 2 and re.search(r"\b(?:options|alternatives|ways|choices|approaches)\b", text):
        options = [_plain(bullet) for bullet in _BULLET.findall(text)]
    listing = [line for line in closing if _LISTING.search(line)]
    if len(options) < 2 and (listing or (suggestions and not errand and " or " in suggestions[-1])):
        line = (listing or suggestions)[-1].rpartition(": ")[2]
        options = [_plain(core(part)) for part in re.split(r", (?:or )?" if listing else r",? or ", line, maxsplit=5)]
    return Table(options if len(options) >= 2 else [], suggestions, errand, closing)


def pointed_at(reply: str, table: Table) -> Choice | None:
    """By its label: "the second one", "B", "1 and 3", "not the first, the last"."""
    chosen, refused = list[int](), list[int]()
    for pointer in _POINTER.finditer(reply) if table.options else ():
        label = next(group for group in pointer.groups() if group).lower()
        place = len(table.options) - 1 if label in ("last", "latter") else _place(label)
        denied = re.search(
            r"\b(?:not|skip|drop|except|than|instead of|over)(?: \w+){0,2} $", reply[: pointer.start()], re.I
        )
        if 0 <= place < len(table.options):
            (refused if denied else chosen).append(place)
    return _choice(table, chosen) if chosen else None


def named_in(reply: str, table: Table) -> Choice | None:
    """By a few of its own words, and little else: "Postgres, then"."""
    clause = re.split(r"[,;] (?!then\b)", _OPENING_YES.sub("", reply))[0]
    said = _telling(clause)
    if not 0 < len(said) <= 3 or _NEGATIVE.search(clause):
        return None
    if (named := _named(clause, table.options)) is not None and 2 * len(said & _telling(table.options[named])) > len(
        said
    ):
        return _choice(table, [named])
    if (settled := _SETTLED.fullmatch(clause)) and any(said <= _telling(line) for line in table.closing):
        return Choice([settled[1]], [], certain=True)
    return None


def agreed_to(reply: str, table: Table, refuses: bool) -> Choice | None:
    """What a yes or a no with no label refers to. It is uncertain wherever more than one thing would fit."""
    if table.options:
        if (named := _named(reply, table.options)) is not None:
            return None if _NEGATIVE.search(re.split("[,;]", reply)[0]) and not refuses else _choice(table, [named])
        for advice in filter(_RECOMMENDS.search, table.closing):
            named = _named(advice, table.options)
            if choice := pointed_at(advice, table) or (None if named is None else _choice(table, [named])):
                return choice
        if re.search(r"\b(?:both|all|neither|none)\b", reply, re.IGNORECASE):
            return None if table.errand else Choice(table.options, [], certain=True)
        if not (
            table.errand
            or (table.suggestions and " or " not in table.suggestions[-1] and _OFFERING.match(table.suggestions[-1]))
        ):
            return Choice(table.options, [], certain=False)
    # "Shall I?" has no content of its own, and offers what came before it.
    offers = [text for text in table.suggestions if not _CARRY_OUT.search(text)]
    if table.errand or not offers:
        return None
    named = _named(reply, offers)
    offer = offers[-1 if named is None else named]
    return Choice([_plain(core(offer))], [], certain=named is not None or len(offers) == 1 or is_question(offer))


def core(offer: str) -> str:
    """An offer without its "Would you like me to"."""
    return _OFFERING.sub("", offer).rstrip("?")


def _named(reply: str, options: Sequence[str]) -> int | None:
    """The one option whose own words, which no other shares, the reply uses."""
    said, stems = _telling(reply), [_telling(option) for option in options]
    own = [words.difference(*stems[:n], *stems[n + 1 :]) for n, words in enumerate(stems)]
    matching = [n for n, words in enumerate(own) if words & said]
    return matching[0] if len(matching) == 1 else None


def _telling(text: str) -> set[str]:
    return {stem(word) for word in content_words(text) if word not in _FILLER}


def _choice(table: Table, places: Sequence[int]) -> Choice:
    others = [option for n, option in enumerate(table.options) if n not in places]
    return Choice([table.options[n] for n in dict.fromkeys(places)], others, certain=True)


def _place(label: str) -> int:
    label = {"former": "first"}.get(label.lower(), label.lower())
    if label[0].isdigit():
        return int(label[0]) - 1
    return ord(label) - ord("a") if len(label) == 1 else (_ORDINALS + _NUMBERS).index(label) % len(_ORDINALS)


def _plain(text: str) -> str:
    return re.sub(r"(?:[,;]? or)?[ .,;?]*$", "", text.replace("**", "")[:LONGEST]).strip()
