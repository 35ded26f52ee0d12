"""What an assistant's message put on the table, and which of it a short reply points at."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helm.memory.sentences import is_question
from helm.memory.statements.heard import Heard
from helm.memory.terms import content_words, stem

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_NUMBERS = ("one", "two", "three", "four", "five", "six")
_ORDINAL, _NUMBER = "|".join(_ORDINALS), "|".join(_NUMBERS)
_LABEL = re.compile(
    rf"""(?:^[ \t]*(?:\#+[ ])?|(?<=[.:;,?][ ])(?:or[ ])?)[*_]*(?:
        (?:option|approach|plan|alternative)[ ](?P<named>\d|[a-f]|{_NUMBER})\b[*_]*(?:[ ]?[:.,)—–-]|[ ]is\b)
        | \(?(?P<bare>\d|[a-f])\)(?=[ *]) | (?P<listed>\d|(?-i:[A-F]))[.:](?=[ *]) | (?P<ordinal>{_ORDINAL})(?:ly)?[,:]
    )[*_]*[ \t]*""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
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
    r"|sh(?:all|ould) (?:i|we)|(?:i|we|you) c(?:an|ould)|i(?:['’]d| would)?(?: also)? (?:suggest|recommend|propose))(?: also)? ",
    re.IGNORECASE,
)
_RECOMMENDS = re.compile(r"\brecommend|\bI['’]d (?:go|pick|lean|choose|suggest)|\bI (?:lean|suggest|prefer)", re.I)
LONGEST = 300  # characters kept of an option


class Table(NamedTuple):
    options: list[str]  # labelled alternatives, in order
    suggestions: list[str]  # sentences that propose something, in order


class Choice(NamedTuple):
    chosen: list[str]
    passed_over: list[str]
    certain: bool
    picked: bool  # from among alternatives, which makes it a ruling whatever they were


def table_of(offer: Heard) -> Table:
    text, options = offer.message.payload.text, list[str]()
    labels = list(_LABEL.finditer(text))
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        place = _place(next(group for group in label.groups() if group))
        options = [] if place == 0 else options  # of several lists, the last is the one on offer
        if place == len(options):
            body = text[label.end() : following.start() if following else None].strip().split("\n")[0]
            options.append(_plain(re.split(r"(?<=[.!]) (?=[^.]*\?$|I['’]d |I (?:would|recommend))", body)[0]))
    suggestions = [sentence.text for sentence in offer.sentences if sentence.chances["proposal"] >= 0.4]
    if len(options) < 2 and suggestions and is_question(suggestions[-1]) and " or " in suggestions[-1]:
        options = [_plain(core(part)) for part in re.split(r",? or ", suggestions[-1], maxsplit=1)]
    elif len(options) < 2 and re.search(r"\b(?:options|alternatives|ways|choices|approaches)\b", text):
        options = [_plain(bullet) for bullet in _BULLET.findall(text)]
    return Table(options if len(options) >= 2 else [], suggestions)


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


def agreed_to(reply: str, table: Table) -> Choice | None:
    """What a yes or a no with no label refers to. It is uncertain wherever more than one thing would fit."""
    if table.options:
        if (named := _named(reply, table.options)) is not None:
            return _choice(table, [named])
        for advice in filter(_RECOMMENDS.search, table.suggestions):
            if choice := pointed_at(advice, table):
                return choice
            if (named := _named(advice, table.options)) is not None:
                return _choice(table, [named])
        if re.search(r"\b(?:both|all|neither|none)\b", reply, re.IGNORECASE):
            return Choice(table.options, [], certain=True, picked=False)
        if not table.suggestions or " or " in table.suggestions[-1] or not _OFFERING.match(table.suggestions[-1]):
            return Choice(table.options, [], certain=False, picked=False)
    if not table.suggestions:
        return None
    # "Shall I?" has no content of its own, and offers what came before it.
    offers = [text for text in table.suggestions if len(content_words(core(text))) > 2] or table.suggestions[-1:]
    named = _named(reply, offers)
    offer = offers[-1 if named is None else named]
    return Choice(
        [_plain(core(offer))], [], certain=named is not None or len(offers) == 1 or is_question(offer), picked=False
    )


def core(offer: str) -> str:
    """An offer without its "Would you like me to"."""
    return _OFFERING.sub("", offer).rstrip("?")


def _named(reply: str, options: Sequence[str]) -> int | None:
    """The one option whose own words, which no other shares, the reply uses."""
    said = {stem(word) for word in content_words(reply)} - {
        "go",
        "use",
        "let",
        "yes",
        "one",
        "option",
        "keep",
        "no",
        "not",
    }
    stems = [{stem(word) for word in content_words(option)} for option in options]
    own = [words.difference(*stems[:n], *stems[n + 1 :]) for n, words in enumerate(stems)]
    matching = [n for n, words in enumerate(own) if words & said]
    return matching[0] if len(matching) == 1 else None


def _choice(table: Table, places: Sequence[int]) -> Choice:
    others = [option for n, option in enumerate(table.options) if n not in places]
    return Choice([table.options[n] for n in dict.fromkeys(places)], others, certain=True, picked=True)


def _place(label: str) -> int:
    label = {"former": "first"}.get(label.lower(), label.lower())
    if label[0].isdigit():
        return int(label[0]) - 1
    return ord(label) - ord("a") if len(label) == 1 else (_ORDINALS + _NUMBERS).index(label) % len(_ORDINALS)


def _plain(text: str) -> str:
    return re.sub(r"(?:[,;]? or)?[ .,;?]*$", "", text.replace("**", "")[:LONGEST]).strip()
