"""The event: an envelope that stays for ever, and a payload that can be erased."""

import hashlib
import json
import os
from datetime import datetime
from enum import StrEnum
from typing import ClassVar, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

GENESIS = bytes(32)
SHORT_ID = 10  # characters of an id that are shown; any unique beginning is accepted back


class Authority(StrEnum):
    """Whose words these are. Code sets it from where they came from, never from what they claim."""

    OPERATOR = "operator"
    PERSON = "person"
    ASSISTANT = "assistant"
    TOOL = "tool"
    HARNESS = "harness"
    REPOSITORY = "repository"
    TEST = "test"
    EXTERNAL = "external"
    INFERRED = "inferred"


VOICES = (Authority.OPERATOR, Authority.PERSON)  # the authorities that are a human speaking


class Payload(Struct, frozen=True, omit_defaults=True):
    TYPE: ClassVar[str]
    VERSION: ClassVar[int] = 1


class Erased(Payload, frozen=True):
    TYPE = "erased"
    events: tuple[str, ...]


P = TypeVar("P", bound=Payload)
P_co = TypeVar("P_co", bound=Payload, covariant=True)


class Event(Struct, Generic[P_co], frozen=True):
    seq: int
    id: str
    type: str
    said_at: datetime
    project: str | None
    conversation: str | None
    authority: Authority
    parents: tuple[str, ...]
    payload: P_co


class Envelope(NamedTuple):
    """A row of `events` as it is stored and hashed."""

    seq: int
    id: str
    type: str
    version: int
    said_at: str
    recorded_at: str
    project: str | None
    conversation: str | None
    authority: str
    source_key: bytes
    parents: str
    digest: bytes

    def hash_after(self, previous: bytes) -> bytes:
        return hashlib.sha256(previous + msgspec.json.encode(self)).digest()

    def holding(self, payload: P) -> Event[P]:
        said_at, parents = datetime.fromisoformat(self.said_at), tuple(self.parents.split())
        authority = Authority(self.authority)
        return Event(
            self.seq, self.id, self.type, said_at, self.project, self.conversation, authority, parents, payload
        )


ENVELOPE = ", ".join(f"events.{column}" for column in Envelope._fields)


def new_id() -> str:
    return os.urandom(12).hex()


def key_of(*parts: object) -> bytes:
    """A source key: the same parts give the same key, and the key does not hold them."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).digest()[:16]


def id_of(*parts: object) -> str:
    return key_of(*parts)[:12].hex()


def digest_of(salt: bytes, body: bytes) -> bytes:
    return hashlib.sha256(salt + body).digest()
