"""Keeping the `chat` route honest. The model there can do nothing and has no record, and must not say otherwise.

A claim about the world is beyond this check. One about Helm's deeds or the operator's life has a small grammar, so
words are held back only while they might still become one.
"""

import re
from typing import Literal, NamedTuple

from helm.memory.sentences import sentences
from helm.memory.terms import content_words, stem

Kind = Literal["deed", "life"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _forms(verbs: frozenset[str]) -> frozenset[str]:
    roots = {root for verb in verbs for root in (verb.removesuffix("e"), verb + verb[-1], verb[:-1] + "i")}
    return verbs | {root + ending for root in roots for ending in ("ed", "ing")}


_ERRANDS = _set(
    """send email text message phone call ring forward post book reserve schedule reschedule cancel buy purchase order
    pay transfer remind notify contact invite print upload download install delete archive lock unlock renew submit
    ping wake fetch"""
)
_DEEDS = _forms(
    _ERRANDS | _set("set add save update arrange turn switch check confirm place create file remove move note handle")
) | _set("sent paid bought rang done made put taken took told spoken spoke booked")
_FINISHED = frozenset(word for word in _DEEDS if word.endswith("ed")) | _set("sent set paid done made off")
_PEOPLE = _set(
    """sister brother mother mum mom father dad wife husband partner son daughter aunt uncle cousin niece nephew friend
    grandmother grandfather girlfriend boyfriend parents children kids family boss colleague manager neighbour neighbor
    doctor dentist landlord dog cat pet"""
)
_PAPERS = _set(
    """reminder alarm timer email message text table booking reservation appointment meeting order payment flight
    ticket tickets taxi invitation invoice package parcel delivery call lights"""
)
_AFFAIRS = _set(
    """name birthday anniversary address age job car house holiday vacation trip calendar schedule inbox account balance
    password favourite favorite hobby hobbies rent salary"""
)
_ADVERBS = _set("just already now also once recently previously certainly successfully gladly")
_BEING = _ADVERBS | _set("has have 's is are was were been being will be all")
_WHICH = _set("next last first best new old older younger little big dear late upcoming recent dental two three")


# All that a voice can promise is to talk.
_NOT_TALK = re.compile(
    r"(?!(?:not|never|try|do|help|assist|explain|answer|say|tell|give|need|have|keep|remember|start|begin|use|assume"
    r"|here|happy|glad|brief|honest|fine|my|your)$)\w+"
)
_PARTICIPLE = re.compile(r"(?!(?:\w*thing|trained|designed|programmed|learned|limited|need)$)\w+(?:ed|ing)")


class _Shape(NamedTuple):
    kind: Kind
    opens: frozenset[str]
    between: frozenset[str]
    closes: frozenset[str]
    unless_heard: bool = False  # it may stand if the conversation bears it out
    then: re.Pattern[str] = re.compile("")
    like: re.Pattern[str] | None = None  # a whole class of words that close it, after at least one between


_SHAPES = (
    _Shape(
        "deed",
        _set("i"),
        _ADVERBS | _set("'ve have had 'll will shall 'm am did going to be been gone went ahead and make sure"),
        _DEEDS - _set("made note"),
    ),
    _Shape("deed", _set("i"), _ADVERBS | _set("'ll will shall be sure to make"), _set(""), like=_NOT_TALK),
    _Shape("deed", _set("i"), _ADVERBS | _set("'ve have been"), _set(""), like=_PARTICIPLE),
    _Shape("life", _set("we"), _ADVERBS | _set("'ve have been were"), _set("discussed talked spoke"), like=_PARTICIPLE),
    _Shape("deed", _PAPERS, _BEING, _FINISHED),
    _Shape("deed", _set("consider"), _set("it that"), _FINISHED),
    _Shape("deed", _set("it that"), _set("'s has been"), _set("done sent booked scheduled")),
    _Shape("life", _set("i"), _ADVERBS | _set("do can still"), _set("remember recall")),
    _Shape(
        "life",
        _set("you"),
        _ADVERBS | _set("'ve have had were"),
        _set("said told mentioned mentioning live lived went travelled traveled visited born married promised"),
        True,
    ),
    _Shape("life", _set("you"), _WHICH | _set("have 've got a an no"), _PEOPLE | _PAPERS | _set("meetings"), True),
    _Shape(
        "life",
        _set("your"),
        _WHICH,
        _PEOPLE | _PAPERS | _AFFAIRS,
        True,
        re.compile(
            r",? (?!I\b|Sir\b)[A-Z]|(?:'s)?(?: \w+)? (?:is|was|are|were|has|had|named|called)\b"
            r"| (?:will|lives|loves|likes|works|enjoys|leaves|starts|said|at \d|on [A-Z])"
        ),
    ),
)
_SUPPOSING = _set("if when whenever while where once unless until whether do did have")
_WORD = re.compile(r"'?[^\W_]+|[^\w\s]")
_BARE = re.compile(r"(?:done|sent|booked|ordered|scheduled)\W*", re.IGNORECASE)


class Claims:
    """Passes a reply through as it is made, up to the first thing that it has no right to say."""

    def __init__(self, heard: str) -> None:
        self.refused: Kind | None = None
        self._heard = set(map(stem, content_words(heard)))
        self._text = ""
        self._passed = 0

    def feed(self, piece: str, last: bool = False) -> str:
        """What may now be shown."""
        self._text += piece
        start, stop = self._passed, len(self._text)
        for span in sentences(self._text) if not self.refused else ():
            if span.stop > start:
                whole = last or bool(self._text[span.stop :].strip())
                sentence = self._text[span.start : span.stop if whole else None].replace("’", "'")
                if (doubt := self._doubt(sentence, whole)) is not None:
                    stop = span.start + doubt
                    break
        if not self.refused or stop < len(self._text):
            self._passed = max(start, len(self._text[:stop].rstrip()))
        return self._text[start : self._passed]

    def _doubt(self, sentence: str, whole: bool) -> int | None:
        """Where a claim starts, or what might become one."""
        found = list(_WORD.finditer(sentence))
        words = [word[0].lower() for word in found]
        growing = not whole and found[-1].end() == len(sentence) if found else False
        if _BARE.fullmatch(sentence.partition(",")[0]):
            self.refused = "deed" if whole or not growing or len(words) > 1 else None
            return 0
        for n, word in enumerate(words):
            for shape in (shape for shape in _SHAPES if word in shape.opens):
                if n and words[n - 1] in _SUPPOSING and word == "you":
                    continue
                end = next((m for m in range(n + 1, len(words)) if words[m] not in shape.between), len(words))
                begun = "".join(words[end:]) if growing and end == len(words) - 1 else None
                if not whole and (end == len(words) or (begun and _starts(begun, shape.between | shape.closes))):
                    return found[n].start()
                like = shape.like if n + 1 < end < len(words) else None
                if like and begun and begun.isalpha():
                    return found[n].start()
                if end == len(words) or not (words[end] in shape.closes or (like and like.fullmatch(words[end]))):
                    continue
                if shape.unless_heard and not whole:
                    return found[n].start()
                said = sentence[found[end].end() :]
                about = f"{words[end]} {said}" if words[end] in _PEOPLE | _PAPERS | _AFFAIRS else said
                if shape.then.match(said) and not (shape.unless_heard and self._borne_out(about)):
                    self.refused = shape.kind
                    return found[n].start()
        return None

    def _borne_out(self, text: str) -> bool:
        stems = set(map(stem, content_words(text))) - {stem(word) for word in ("said", "told", "mentioned", "saying")}
        return bool(stems) and stems <= self._heard


def _starts(begun: str, words: frozenset[str]) -> bool:
    return any(word.startswith(begun) for word in words)
