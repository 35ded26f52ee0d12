"""What kind of thing the operator just said."""

import re
from pathlib import Path
from typing import NamedTuple

from helm.memory.sentences import is_question, sentences
from helm.memory.statements.extractor import KINDS, NOT_KINDS
from helm.seats.classifier import Classifier
from helm.seats.encoders import Embedder

# A general-sounding question may name something on record, so a small chance is worth a look there.
WORTH_A_LOOK = 0.1

_REPORTS = re.compile(r"(?:all )?done\W*$|(?:sent|paid|need to|(?:still )?waiting (?:on|for)) ", re.IGNORECASE)


class Intent(NamedTuple):
    kind: str  # "record", "general" or "tell"
    look: bool  # search the record before anything else
    question: str  # the part to search for
    only_asks: bool


class Router:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._classifier = Classifier(Path(__file__).with_name("routes.npz"), embedder)
        self._kinds = Classifier(KINDS, embedder)

    def intent(self, text: str) -> Intent:
        parts = [span.of(text) for span in sentences(text)]
        question = " ".join(filter(is_question, parts[-3:])) or text
        embedded = self._embedder.embed_with_form([question])
        [chance] = self._classifier.chances_given([question], *embedded)
        [stated] = self._kinds.chances_given([question], *embedded)
        asked, states = is_question(question), sum(stated[label] for label in NOT_KINDS) < 0.5
        if question.rstrip().endswith("?"):
            chance["tell"] = 0
        elif not asked and (stated["commitment"] + stated["completed"] >= 0.5 or _REPORTS.match(question)):
            chance["tell"] = 1  # "sent it" and "waiting on Priya" are as terse as a question, but are news
        kind = max(chance, key=chance.__getitem__)
        look = kind != "tell" and chance["record"] >= WORTH_A_LOOK
        proves_nothing = kind != "tell" and (asked or not states)
        return Intent(kind, look, question, only_asks=proves_nothing and question.strip() == text.strip())
