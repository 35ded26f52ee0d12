"""OpenAI's chat protocol: what a request may hold, and the shapes of the replies."""

from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct
from pydantic import BaseModel

from helm.errors import BadInput
from helm.frontman.resent import Exchange
from helm.interfaces.api.chores import unwrapped
from helm.memory.words import well_formed

MODEL, CHORES = "helm", "helm-tasks"


class ContentPart(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return well_formed("\n".join(part.text for part in self.content if part.type == "text"))
        return well_formed(self.content or "")


class CompletionBody(BaseModel):
    """Other parameters are ignored."""

    messages: list[ChatMessage]
    model: str = MODEL
    stream: bool | None = None
    n: int | None = None
    tool_choice: str | dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    modalities: list[str] | None = None

    def newest(self) -> str:
        """The message to answer, if it can be answered in the way that is asked."""
        if self.n not in (None, 1):
            raise BadInput("Helm gives one reply at a time; leave `n` at 1.")
        if self.tool_choice not in (None, "auto", "none"):
            raise BadInput("Helm does not call a client's tools; leave `tool_choice` at `auto`.")
        if (self.response_format or {}).get("type", "text") != "text" or set(self.modalities or ()) - {"text"}:
            raise BadInput("Helm replies only in plain text; leave out `response_format` and `modalities`.")
        spoken = [message for message in self.messages if message.role not in ("system", "developer")]
        if not spoken or spoken[-1].role != "user":
            raise BadInput("The last message must be the user's.")
        if isinstance(parts := spoken[-1].content, list) and any(part.type != "text" for part in parts):
            raise BadInput("Helm reads only text; send that again without the image, audio or file.")
        return spoken[-1].text

    def system(self) -> str:
        return next((message.text for message in self.messages if message.role == "system"), "")

    def history(self) -> list[Exchange]:
        spoken = [message for message in self.messages if message.role in ("user", "assistant")]
        pairs = [(a, b) for a, b in pairwise(spoken) if (a.role, b.role) == ("user", "assistant")]
        return [Exchange(unwrapped(asked.text), answered.text) for asked, answered in pairs]


class Said(Struct):
    content: str
    role: Literal["assistant"] = "assistant"


class Choice(Struct):
    message: Said
    index: int = 0
    finish_reason: Literal["stop"] = "stop"
    logprobs: None = None


class Completion(Struct, tag_field="object", tag="chat.completion"):
    id: str
    created: int
    model: str
    choices: list[Choice]


class Delta(Struct, omit_defaults=True):
    content: str | None = None
    role: Literal["assistant"] | None = None


class ChunkChoice(Struct):
    delta: Delta
    finish_reason: Literal["stop"] | None = None
    index: int = 0


class Chunk(Struct, tag_field="object", tag="chat.completion.chunk"):
    id: str
    created: int
    model: str
    choices: list[ChunkChoice]


class Model(Struct, tag_field="object", tag="model"):
    id: str
    created: int = 0
    owned_by: str = "helm"


class ModelList(Struct, tag_field="object", tag="list"):
    data: list[Model]
