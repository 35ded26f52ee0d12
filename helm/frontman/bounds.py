"""What a small model must not even try. Asked for a deed or about the operator's life, its bare "Yes" is false."""

from pathlib import Path

from helm.frontman.claims import Kind
from helm.seats.classifier import Classifier
from helm.seats.encoders import Embedder

WEIGHTS = Path(__file__).with_name("bounds.npz")
LEAST_TALK = 0.35  # under a half, since the router has already found no act and no record in it


class Bounds:
    def __init__(self, embedder: Embedder) -> None:
        self._classifier = Classifier(WEIGHTS, embedder)

    def beyond_chat(self, text: str) -> Kind | None:
        [chance] = self._classifier.chances([text])
        if chance["talk"] >= LEAST_TALK:
            return None
        return "deed" if chance["deed"] > chance["life"] else "life"
