"""What auditions found. An engine is trusted with what it was measured to do, whatever its name."""

import hashlib
import tomllib
from datetime import datetime

from msgspec import Struct

from helm.home.paths import SHIPPED
from helm.store.events import Event, Payload
from helm.store.ledger import Reader, Transaction
from helm.store.schema import Feature

SCRIPT = SHIPPED / "seed" / "audition.toml"
PASS_MARK = 0.9
QUICK = 1.0  # seconds to the first content

# What each seat's contract asks for. The rest reason and report, and need structure and grounding.
CONTRACTS = {
    "frontman": ("latency", "content"),
    "thinker": ("content", "tools"),
    "researcher": ("content", "tools", "grounding"),
}
REASONING = ("content", "structure", "grounding")


class Auditioned(Payload, frozen=True):
    TYPE = "audition"
    engine: str
    script: str  # a digest: results with the same one can be compared
    first_content: float  # the median, in seconds
    content: float  # these four are shares: of replies that were not empty,
    structure: float  # that were valid and right at the first try,
    grounding: float  # that kept to the notes,
    tools: float  # and that used the right tool, or rightly none

    def passed(self, test: str) -> bool:
        return self.first_content <= QUICK if test == "latency" else bool(getattr(self, test) >= PASS_MARK)

    def shortfalls(self, seat: str) -> list[str]:
        return [test for test in CONTRACTS.get(seat, REASONING) if not self.passed(test)]


class Audition(Struct, frozen=True):
    at: datetime
    result: Auditioned


def script_digest() -> str:
    return hashlib.sha256(SCRIPT.read_bytes()).hexdigest()[:12]


def register_prompts() -> list[str]:
    return list(tomllib.loads(SCRIPT.read_text(encoding="utf-8"))["register"])


def latest_audition(store: Reader, engine: str) -> Auditioned | None:
    clause = "WHERE seq = (SELECT max(seq) FROM auditions WHERE engine = ? AND script = ?)"
    return next((event.payload for event in store.events(Auditioned, clause, engine, script_digest())), None)


def all_auditions(store: Reader) -> list[Audition]:
    return [
        Audition(e.said_at, e.payload)
        for e in store.events(Auditioned, "WHERE seq IN (SELECT seq FROM auditions) ORDER BY seq")
    ]


def _auditioned(tx: Transaction, event: Event[Auditioned]) -> None:
    tx.execute("INSERT INTO auditions VALUES (?, ?, ?)", event.seq, event.payload.engine, event.payload.script)


AUDITIONS = Feature(tables=("auditions",), projectors={Auditioned: _auditioned})
