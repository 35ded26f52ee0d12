"""A corpus: a folder for each window, with its talk and its probes, and a seal that holds the hash of every file."""

import hashlib
import re
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from helm.continuity.capsule.building import LARGEST, SMALLEST
from helm.continuity.certus.records import Class
from helm.errors import BadInput
from helm.home.paths import SHIPPED, write_private
from helm.prose import one_line

SHIPPED_CORPUS = SHIPPED / "seed" / "certus"
SEAL, PROBES = "seal.json", "probes.toml"
MOST_BYTES = 20_000_000

Phrase = Annotated[str, Meta(pattern=r"\S", max_length=2000)]
Group = Annotated[tuple[Phrase, ...], Meta(min_length=1, max_length=20)]


class Probe(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    kind: Class = field(name="class")
    question: Phrase
    quote: Phrase
    keys: Annotated[tuple[Group, ...], Meta(min_length=1, max_length=10)]  # an answer has one phrase of every group
    wrong: Annotated[tuple[Group, ...], Meta(max_length=10)] = ()


class Sheet(Struct, frozen=True, forbid_unknown_fields=True):
    budget: Annotated[int, Meta(ge=SMALLEST, le=LARGEST)]
    probe: Annotated[tuple[Probe, ...], Meta(min_length=1, max_length=100)]
    shape: str = ""
    blind: bool = False


class Turn(Struct, frozen=True, omit_defaults=True):
    role: Literal["user", "assistant"]
    content: str
    timestamp: datetime
    name: str | None = None
    event: str | None = None  # the message that it copies, by which privacy and forgetting reach it


class Window(Struct, frozen=True):
    name: str
    sheet: Sheet
    conversations: list[list[Turn]]

    @property
    def turns(self) -> list[Turn]:
        return sorted((turn for turns in self.conversations for turn in turns), key=lambda t: t.timestamp.timestamp())

    @property
    def sources(self) -> list[str]:
        return [turn.event for turn in self.turns if turn.event]


class Corpus(Struct, frozen=True):
    digest: str
    windows: list[Window]


def transcript(turns: list[Turn]) -> str:
    return "\n".join(f"{turn.name or turn.role.title()}: {turn.content}" for turn in turns)


def quoted_in(quote: str, text: str) -> bool:
    """Word for word, however the lines are wrapped."""
    return bool(quote.strip()) and " ".join(quote.split()) in " ".join(text.split())


def anchored(probe: Probe, turns: list[Turn]) -> bool:
    return any(quoted_in(probe.quote, turn.content) for turn in turns)


def seal(folder: Path) -> Corpus:
    if (folder / SEAL).exists():
        raise BadInput(f"{folder} is already sealed. To make another corpus of it, copy it without its {SEAL}.")
    files = _files(folder)
    corpus = _corpus(folder, files)
    write_private(folder / SEAL, msgspec.json.format(msgspec.json.encode(_hashes(files)).decode()) + "\n")
    return corpus


def open_corpus(folder: Path) -> Corpus:
    """What is parsed is the very bytes that were hashed."""
    files = _files(folder)
    if not (folder / SEAL).is_file():
        raise BadInput(f"{folder} is not sealed; check its probes and run `helm certus seal` on it.")
    try:
        sealed = msgspec.json.decode((folder / SEAL).read_bytes(), type=dict[str, str])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"{folder / SEAL} is damaged; put the original back.") from error
    if changed := sorted(name for name, _ in sealed.items() ^ _hashes(files).items()):
        raise BadInput(f"{folder / changed[0]} was changed, added or removed after the corpus was sealed; put it back.")
    return _corpus(folder, files)


def _files(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for pattern in (f"*/{PROBES}", "*/*.jsonl") for path in folder.glob(pattern) if path.is_file())
    if not paths:
        raise BadInput(f"There is no corpus in {folder}; `helm certus freeze` makes one.")
    if sum(path.stat().st_size for path in paths) > MOST_BYTES:
        raise BadInput(f"{folder} holds over {MOST_BYTES // 10**6} MB, which is too much for a corpus.")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _hashes(files: dict[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}


def _corpus(folder: Path, files: dict[str, bytes]) -> Corpus:
    names = dict.fromkeys(path.partition("/")[0] for path in files)
    digest = hashlib.sha256(msgspec.json.encode(_hashes(files))).hexdigest()[:12]
    return Corpus(digest, [_window(folder, name, files) for name in names])


def _window(folder: Path, name: str, files: dict[str, bytes]) -> Window:
    sheet, conversations = None, []
    for path in (path for path in files if path.startswith(f"{name}/")):
        try:
            text = files[path].decode("utf-8-sig")
            if path.endswith(PROBES):
                sheet = msgspec.convert(tomllib.loads(text), Sheet)
            else:
                lines = filter(str.strip, re.split(r"[\r\n]", text))
                conversations.append([msgspec.json.decode(line, type=Turn) for line in lines])
        except (msgspec.DecodeError, tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BadInput(f"{folder / path} cannot be read: {one_line(str(error))}.") from error
    if sheet is None:
        raise BadInput(f"{folder / name} has no {PROBES}.")
    window = Window(name, sheet, [turns for turns in conversations if turns])
    for number, probe in enumerate(sheet.probe, 1):
        if not anchored(probe, window.turns):
            raise BadInput(f"Probe {number} of {folder / name / PROBES} quotes words that no message there holds.")
    return window
