"""Which models Helm uses, and making sure that they are here.

What "auto" came to is remembered in the cache, so that a later start needs neither the network nor llama.cpp.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from helm.errors import HelmError
from helm.home.paths import write_private
from helm.home.settings import Models
from helm.seats import hardware
from helm.seats.cache import cache_folder, size_of
from helm.seats.chat_files import CHAT_MODELS, ChatModel, fetch_chat_model
from helm.seats.encoder_files import ENTAILMENT, RERANKER, EncoderKind, encoder_folder, fetch_encoder

Role = Literal["chat"] | EncoderKind

_FIXED: list[tuple[str, EncoderKind]] = [(RERANKER, "reranker"), (ENTAILMENT, "entailment")]
_AUTO = "auto"
_GPU_MODEL_MEMORY = 7.5  # GB: a machine sold with 8 reports a little less


class Listing(Struct, frozen=True):
    role: Role
    name: str
    chosen: bool
    why: str | None
    fetched: bool
    bytes: int | None
    path: str


class _Choice(Struct, frozen=True):
    name: str
    why: str


def chat_model_path(setting: str) -> Path:
    """The GGUF file that `models.chat` stands for. Never uses the network."""
    if setting == _AUTO:
        if choice := _remembered():
            return CHAT_MODELS[choice.name].path
        raise HelmError("No chat model has been fetched; run `helm models fetch`.")
    path = _path_of(setting)
    if path.is_file():
        return path
    if setting in CHAT_MODELS:
        raise HelmError(f"{setting} has not been fetched; run `helm models fetch`.")
    raise HelmError(
        f'`models.chat` in helm.toml is "{setting}", which is neither "auto", a name from `helm models`'
        " nor the full path of a file."
    )


def fetch_models(models: Models, say: Callable[[str], None], *, choose_again: bool = False) -> None:
    """Fetch what is missing. Helm can work without a chat model, so that failure is said and not raised."""
    for name, role in _encoders(models):
        if not encoder_folder(name).is_dir():
            say(f"Fetching the {role} model, {name}.")
            fetch_encoder(name, role)
    try:
        if models.chat in CHAT_MODELS:
            _fetch(CHAT_MODELS[models.chat], say)
        elif models.chat != _AUTO:
            chat_model_path(models.chat)
        elif choose_again or not _remembered():
            _fetch_best(say)
    except HelmError as error:
        say(f"{error} Until there is a chat model, Helm records and answers by quoting.")


def list_models(models: Models) -> list[Listing]:
    automatic = models.chat == _AUTO
    choice = (_remembered() or _choice_for_hardware()) if automatic else _Choice(models.chat, "set in helm.toml")
    embedder_why = "the default" if models.embedder == Models().embedder else "set in helm.toml"
    return [
        *(
            _listing("chat", name, _path_of(name), choice.why if name == choice.name else None)
            for name in dict.fromkeys([*CHAT_MODELS, choice.name])
        ),
        _listing("embedder", models.embedder, encoder_folder(models.embedder), embedder_why),
        *(_listing(role, name, encoder_folder(name), "the only one") for name, role in _FIXED),
    ]


def _listing(role: Role, name: str, path: Path, why: str | None) -> Listing:
    fetched = path.is_file() if role == "chat" else path.is_dir()
    return Listing(role, name, why is not None, why, fetched, size_of(path) if fetched else None, str(path))


def _encoders(models: Models) -> list[tuple[str, EncoderKind]]:
    return [(models.embedder, "embedder"), *_FIXED]


def _path_of(setting: str) -> Path:
    if setting in CHAT_MODELS:
        return CHAT_MODELS[setting].path
    # Helm's processes do not share the operator's working directory, so a relative path starts from their home.
    return Path.home() / setting.removeprefix("~/")


def _fetch(model: ChatModel, say: Callable[[str], None]) -> None:
    if not model.path.is_file():
        say(f"Fetching the chat model, {model.name}.")
        fetch_chat_model(model)


def _fetch_best(say: Callable[[str], None]) -> None:
    best = _choice_for_hardware()
    names = list(CHAT_MODELS)
    for name in names[names.index(best.name) :]:
        try:
            _fetch(CHAT_MODELS[name], say)
        except HelmError as error:
            if name == names[-1]:
                raise
            say(f"{error} Taking the next model on the list.")
            continue
        choice = best
        if name != best.name:
            choice = _Choice(name, f"{best.name} could not be fetched; `helm models fetch` tries it again")
            say(f"Using {name}, since {choice.why}.")
        write_private(_choice_file(), msgspec.json.encode(choice).decode())
        return


def _choice_for_hardware() -> _Choice:
    if not hardware.has_gpu():
        why = "the best that answers within a second without a GPU"
    elif hardware.memory_gigabytes() < _GPU_MODEL_MEMORY:
        why = "the best for a machine with under 8 GB of memory"
    else:
        return _Choice(next(iter(CHAT_MODELS)), "the best on the list, since there is a GPU")
    return _Choice(next(model.name for model in CHAT_MODELS.values() if not model.wants_gpu), why)


def _choice_file() -> Path:
    return cache_folder() / "auto.json"


def _remembered() -> _Choice | None:
    """The last choice, if its model is still here. Without a readable one, Helm chooses again."""
    try:
        choice = msgspec.json.decode(_choice_file().read_bytes(), type=_Choice)
    except (OSError, msgspec.DecodeError):
        return None
    return choice if choice.name in CHAT_MODELS and CHAT_MODELS[choice.name].path.is_file() else None
