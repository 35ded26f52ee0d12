"""One reply on its way from a model to the operator: rightly addressed, honest, and ended in a fit place."""

import re

from helm.frontman.claims import Claims, Kind
from helm.memory.sentences import sentences
from helm.seats.engines.protocol import Listener

SHORT_TURN = 24  # characters, after which a short turn ends with its sentence

_DRAFT = (
    r"(?:^|[.,:!?\n]|\b(?:please|now|just|and|me|you to|(?:can|could|would|will) you))\s*"
    r"(?:write|draft|compose|translate|rewrite|rephrase|pretend|imagine)\b"
    r"|\b(?:tell|give|make up|read)\b.{0,24}\b(?:story|tale|poem|limerick|joke)\b"
)
_DRAFTING = re.compile(_DRAFT, re.IGNORECASE)
_WANTS_LENGTH = re.compile(
    rf"{_DRAFT}|\b(?:explain|describe|summari[sz]e|elaborate|compare|outline|steps|step by step|recipe|paragraphs?"
    r"|in (?:more )?(?:detail|depth)|detailed|at length|a long|\d\d+ words|walk me through|(?:tell me|say) more|a list"
    r"|(?:give me|name|suggest) (?:[2-9]|\d\d|two|three|four|five|six|ten|several|some))\b"
    r"|^\W*(?:please )?(?:list|go on|continue|keep going|more\W*$)|\byou list\b",
    re.IGNORECASE,
)
_WANTS_BREVITY = re.compile(r"\b(?:briefly|in (?:one|a) (?:word|line|sentence)|in a few words)\b", re.IGNORECASE)
_HONORIFIC = re.compile(r"(?P<gap>,? +|^)(?P<word>[Ss]ir|[Mm]adam)\b(?! [A-Z])(?P<after>, \w)?")
_MAY_BE_ONE = re.compile(r"(?:,? +|^)(?:[Ss]ir|[Mm]adam)(?:,? ?)$|,? *$")


def wants_length(text: str) -> bool:
    """A request may come before or after what is pasted with it."""
    ends = (text[:300], text[-300:])
    return any(map(_WANTS_LENGTH.search, ends)) and not any(map(_WANTS_BREVITY.search, ends))


def declining(kind: Kind, address: str) -> str:
    sir = f", {address}" if address else ""
    return f"I can't do that from here{sir}." if kind == "deed" else f"I have nothing to go on for that{sir}."


class Utterance:
    def __init__(self, asked: str, heard: str, address: str, listener: Listener) -> None:
        self.own = ""  # the model's words
        self.text = ""  # what the operator was shown
        self._address, self._listener = address, listener
        self.drafting = bool(_DRAFTING.search(asked[:300]))  # the "I" of a letter or a story is not Helm
        self._claims = Claims(f"{heard} {address}")
        self._held = ""
        self._listening = True

    def add(self, piece: str) -> bool:
        """Says whether to go on."""
        piece = piece if self.own else piece.lstrip()
        self.own += piece
        self._pass(piece, last=False)
        return self._listening and not self._claims.refused

    def end(self) -> None:
        self._pass("", last=True)
        if self._claims.refused:
            gap = "" if not self.text else " " if self.text.endswith((".", "!", "?")) else "… "
            self._show(gap + declining(self._claims.refused, self._address))

    def ends_before(self, piece: str, least: int = SHORT_TURN) -> bool:
        """Only the next piece shows whether a full stop ended the sentence or stood in "3.5" or "Dr."."""
        text = self.own
        if len(text) < least or not piece[:1].isspace() or text.count("```") % 2:
            return False
        return text.endswith((".", "!", "?", '."', '!"', '?"')) and sentences(f"{text} Next")[-1].start > len(text)

    def _pass(self, piece: str, last: bool) -> None:
        self._show(piece if self.drafting else self._readdressed(self._claims.feed(piece, last), last))

    def _readdressed(self, piece: str, last: bool) -> str:
        """A model that was trained on butlers says "sir" whatever the seed says."""
        text = self._held + piece
        tail = None if last else _MAY_BE_ONE.search(text)
        text, self._held = (text[: tail.start()], tail[0]) if tail else (text, "")
        return _HONORIFIC.sub(self._in_its_place, text)

    def _in_its_place(self, found: re.Match[str]) -> str:
        gap, address, after = found["gap"], self._address, found["after"] or ""
        opens = found["word"].istitle() and "," not in gap
        if not address:
            return gap + after[2:].upper() if opens and after else after
        return gap + (address[0].upper() + address[1:] if opens else address) + after

    def _show(self, piece: str) -> None:
        if piece and self._listening:
            self.text += piece
            self._listening = bool(self._listener(piece))
