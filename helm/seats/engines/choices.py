"""An engine as `helm.toml` spells it: `local`, `PROVIDER:MODEL` or `PROVIDER:MODEL@URL`."""

import os
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from helm.errors import BadInput, HelmError
from helm.home.keys import saved_keys
from helm.home.paths import Home
from helm.home.settings import Seats, Settings
from helm.seats.catalogue import chat_model_path

SEATS: tuple[str, ...] = Seats.__struct_fields__


class Provider(NamedTuple):
    url: str | None
    variable: str | None = None  # of its key; only a company's service has one


PROVIDERS = {
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "google": Provider("https://generativelanguage.googleapis.com", "GEMINI_API_KEY"),
    "groq": Provider("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "cerebras": Provider("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Provider("http://127.0.0.1:11434"),
    "llama-server": Provider(None),
    "vllm": Provider(None),
    "compatible": Provider(None),
}


class Choice(NamedTuple):
    provider: str = "local"
    model: str = ""
    url: str = ""

    def __str__(self) -> str:
        if self == LOCAL:
            return self.provider
        return f"{self.provider}:{self.model}" + ("" if self.url == PROVIDERS[self.provider].url else f"@{self.url}")

    @property
    def on_loopback(self) -> bool:
        return urlsplit(self.url).hostname in ("127.0.0.1", "localhost", "::1")

    @property
    def metered(self) -> bool:
        """Whether somebody may charge for it. An unknown server is taken to, since it may be a proxy for one that does."""
        if self.provider == "ollama":
            return self.model.endswith("cloud")
        return self.provider not in ("local", "llama-server", "vllm")

    @property
    def hosted(self) -> bool:
        """Whether what it is sent may leave this computer."""
        return self != LOCAL and (self.metered or not self.on_loopback)

    def key(self, home: Home) -> str | None:
        """A key from the environment goes only to its own provider's address."""
        provider = PROVIDERS[self.provider]
        inherited = os.environ.get(provider.variable) if provider.variable and self.url == provider.url else None
        return saved_keys(home).get(self.url) or inherited


LOCAL = Choice()


def parse_choice(spelling: str) -> Choice:
    if spelling.strip() in ("", "local"):
        return LOCAL
    parts = re.fullmatch(r"([\w-]+):(\S+?)(?:@(https?://[^\s@?#]+))?", spelling.strip())
    if not parts or parts[1] not in PROVIDERS or "://" in parts[2]:
        raise BadInput(
            f"An engine is `local` or PROVIDER:MODEL[@URL], with no key in it; the providers are {', '.join(PROVIDERS)}."
        )
    if not (url := parts[3] or PROVIDERS[parts[1]].url):
        raise BadInput(f"{parts[1]} needs its address, as in {parts[1]}:{parts[2]}@http://127.0.0.1:8000/v1.")
    return Choice(parts[1], parts[2], url.rstrip("/"))


def known_seat(seat: str) -> str:
    if seat.lower() not in SEATS:
        raise BadInput(f"There is no seat called {seat!r}; the seats are {', '.join(SEATS)}.")
    return seat.lower()


def choice_for(settings: Settings, seat: str) -> Choice:
    return parse_choice(getattr(settings.seats, seat))


def engine_name(settings: Settings, choice: Choice) -> str:
    with suppress(HelmError):  # there is no local model, and nothing has auditioned under its bare name
        if choice == LOCAL:
            return f"local:{chat_model_path(settings.models.chat).stem}"
    return str(choice)
