"""Leanings: the operator's own sentences that say something lasting, and so could be evidence for a belief."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from helm.dream.fading import local_day
from helm.dream.likeness import Wording
from helm.dream.night import Night
from helm.home.locks import yield_to_turns
from helm.memory.beliefs.records import Kind
from helm.memory.sentences import is_question
from helm.memory.statements.extractor import prose_of
from helm.memory.terms import folded, words_of
from helm.memory.words import Words
from helm.seats.classifier import Classifier
from helm.store.ledger import Reader

WEIGHTS = Path(__file__).with_name("leanings.npz")
CURSOR = "beliefs.read"
BATCH = 64
LONGEST_MESSAGE = 2000  # characters; what is longer is a document or a stock prompt more often than talk
LONGEST = 200  # characters of a sentence
LEAST_CHANCE = 0.1  # low, because a doubtful one counts only beside sure ones that say the same
COPY = 0.8  # the share of their words that two copies have in common

_UNREAD = f"""WHERE seq > ? AND type = 'message' AND authority = 'operator' AND body ->> 'asks' IS NULL
              ORDER BY seq LIMIT {BATCH}"""


@dataclass(frozen=True, eq=False)
class Leaning(Wording):
    n: int
    message: int
    start: int
    stop: int
    said: int
    project: str | None
    kind: Kind
    chance: float

    @property
    def day(self) -> date:
        return local_day(self.said)


def read_leanings(night: Night) -> None:
    store, classifier = night.store, None
    while batch := store.events(Words, _UNREAD, store.cursor(CURSOR)):
        yield_to_turns(store.home)
        found = [
            (message, span, text)
            for message in batch
            if len(message.payload.text) <= LONGEST_MESSAGE
            for span in prose_of(message.payload.text)
            if len(text := span.of(message.payload.text)) <= LONGEST and " " in text and not _only_asks(text)
        ]
        rows = []
        if texts := [text for _, _, text in found]:
            classifier = classifier or Classifier(WEIGHTS, night.embedder)
            vectors, forms = night.embedder.embed_with_form(texts)
            guesses = classifier.chances_given(texts, vectors, forms)
            for (message, span, text), vector, chances in zip(found, vectors, guesses, strict=True):
                if (chance := 1 - chances.pop("none")) >= LEAST_CHANCE:
                    where = message.seq, *span, int(message.said_at.timestamp()), message.project
                    kind = max(chances, key=chances.__getitem__)
                    rows.append((*where, text, kind, chance, vector.astype(np.float16).tobytes()))
        with store.write() as tx:
            for row in rows:  # unless it has just been erased
                sql = "INSERT OR IGNORE INTO leanings SELECT NULL, ?1, ?, ?, ?, ?, ?, ?, ?, ? FROM payloads WHERE seq = ?1"
                tx.execute(sql, *row)
            tx.move_cursor(CURSOR, batch[-1].seq)


def all_leanings(store: Reader) -> tuple[list[Leaning], dict[tuple[str, bool], list[Leaning]]]:
    """All of them, and those that are evidence, by their belief and whether they support it."""
    sql = "SELECT text, vector, n, message, start, stop, said, project, kind, chance FROM leanings ORDER BY n"
    found = [
        Leaning(text, np.frombuffer(vector, np.float16).astype(np.float32), *rest)
        for text, vector, *rest in store.rows(sql)
    ]
    at = {(leaning.message, leaning.start): leaning for leaning in found}
    evidence = defaultdict(list)
    for belief, supports, message, start in store.rows("SELECT belief, supports, message, start FROM belief_evidence"):
        if leaning := at.get((message, start)):
            evidence[belief, bool(supports)].append(leaning)
    return found, evidence


def is_independent(leaning: Leaning, others: Iterable[Leaning]) -> bool:
    return not any(leaning.message == other.message or is_copy(leaning.text, other.text) for other in others)


def is_copy(one: str, other: str) -> bool:
    """A word or two may differ, but not their order, and not a denial: either can turn the sense round."""
    ours, theirs = words_of(folded(one)), words_of(folded(other))
    shared = set(ours) & set(theirs)
    differing = set(ours) ^ set(theirs)
    return (
        len(shared) >= COPY * len(shared | differing)
        and not differing & {"not", "no", "never", "t", "stop"}
        and [word for word in ours if word in shared] == [word for word in theirs if word in shared]
    )


def days_of(leanings: Sequence[Leaning]) -> int:
    return len({leaning.day for leaning in leanings})


def _only_asks(text: str) -> bool:
    """A question is no evidence, unless it is a reproach: "Why do you keep adding comments?"."""
    return is_question(text) and not text.lower().startswith(("why do you", "why did you", "how many times"))
