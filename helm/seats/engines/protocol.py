"""The one protocol that every engine speaks."""

from collections.abc import Callable
from typing import Any, Literal, Protocol

from msgspec import Struct

from helm.errors import HelmError

SILENCE = 120  # seconds without a byte
DEADLINE = 600  # seconds for a whole reply

Listener = Callable[[str], bool]  # is given each piece of text, and returns False to stop the reply


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


class ToolUse(Struct, frozen=True):
    id: str
    name: str
    arguments: dict[str, Any]


class Line(Struct, frozen=True, omit_defaults=True):
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    uses: tuple[ToolUse, ...] = ()  # those that an assistant asks for, or the one that a tool answers
    original: Any = None  # the provider's own message, whose signed reasoning must go back untouched


class Ask(Struct, frozen=True):
    lines: tuple[Line, ...]
    tools: tuple[Tool, ...] = ()
    schema: dict[str, Any] | None = None
    max_tokens: int = 4096


class Said(Struct, frozen=True):
    line: Line
    tokens_in: int
    tokens_out: int
    cut_short: bool = False  # by the token limit


class Engine(Protocol):
    def complete(self, ask: Ask, listener: Listener) -> Said: ...


class Unavailable(HelmError):
    """It may work if it is tried again."""

    def __init__(self, message: str, retry_after: float | None = None, billed: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.billed = billed  # the request may have been worked on


class Empty(Unavailable):
    """It replied with nothing, as when reasoning uses the whole budget."""


class TooLong(HelmError):
    """The prompt does not fit the engine's context."""


class Rejected(HelmError):
    """Trying again will not help: a bad key, no credit, no such model."""


def failure_for(status: int, body: str, retry_after: float | None) -> HelmError:
    """The body decides the kind of failure but is never repeated, since it can quote the prompt or the key."""
    body = body.lower()
    if status == 413 or (status in (400, 422, 500) and any(cue in body for cue in _TOO_LONG)):
        return TooLong("the prompt is longer than its context")
    if status == 402 or (status in (400, 429) and retry_after is None and any(cue in body for cue in _NO_CREDIT)):
        return Rejected("the account has no credit left, or has reached its own spending limit")
    if status in (401, 403):
        return Rejected("it refused the key; give another with `helm seats set SEAT ENGINE --key`")
    if status == 404:
        return Rejected("it has no such model, or the URL is wrong")
    if status in (200, 408, 409, 429) or status >= 500:
        return Unavailable(
            "its stream broke" if status == 200 else f"it answered HTTP {status}", retry_after, status == 200
        )
    return Rejected(f"it refused the request with HTTP {status}")


_TOO_LONG = ("context length", "context_length", "context size", "context window", "too long", "input token count")
_NO_CREDIT = ("insufficient_quota", "credit balance", "spend", "usage limit")
