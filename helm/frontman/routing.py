"""What kind of thing the operator just said."""

from pathlib import Path
from typing import NamedTuple

from helm.memory.sentences import is_question, sentences
from helm.seats.classifier import Classifier
from helm.seats.encoders import Embedder

# A general-sounding question may name something on record, so a small chance is worth a look there.
WORTH_A_LOOK = 0.1


class Intent(NamedTuple):
    kind: str  # "record", "general" or "tell"
    look: bool  # search the record before anything else
    question: str  # the part to search for
    only_asks: bool


class Router:
    def __init__(self, embedder: Embedder) -> None:
        self._classifier = Classifier(Path(__file__).with_name("routes.npz"), embedder)

    def intent(self, text: str) -> Intent:
        parts = [span.of(text) for span in sentences(text)]
        question = " ".join(filter(is_question, parts[-3:])) or text
        [chance] = self._classifier.chances([question])
        if question.rstrip().endswith("?"):
            chance["tell"] = 0
        kind = max(chance, key=chance.__getitem__)
        look = kind != "tell" and chance["record"] >= WORTH_A_LOOK
        proves_nothing = kind == "record" or chance["tell"] < WORTH_A_LOOK
        return Intent(kind, look, question, only_asks=proves_nothing and question.strip() == text.strip())
