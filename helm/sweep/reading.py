"""From a file to steps: find its format by its shape, then drive that format's reader."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct

from helm.sweep import json_stream
from helm.sweep.files import TEXT
from helm.sweep.formats.exports import is_exported
from helm.sweep.formats.known import RECORD_READERS, TEXT_READERS
from helm.sweep.formats.reader import Entry, RecordReader, Unreadable, label
from helm.sweep.json_stream import LARGEST_RECORD, NOT_UTF8, Line, Unfinished

HEAD = 1 << 16
FIRST_RECORDS = 50
UNFINISHED = "end"  # the place of a fault that more writing may cure

_WHOLE_JSON = re.compile(rb'\s*(?:\[\s*(?:[{\]]|\[\s*\[|\Z)|\{\s*"conversations"\s*:\s*\[)')
_JSON_IN_TEXT = re.compile(rb'\s*(?:\[\s*)?\{.{0,4000}?"(?:role|type|mapping|uuid|messages)"\s*:', re.DOTALL)
_OBJECT_LINE = re.compile(rb'^\{[ \t]*".*\}[ \t\r]*$', re.MULTILINE)
_OPENS_LINE = re.compile(rb'\s*\{[ \t]*"[^\n]*(?:\}[ \t\r,]*\n|\Z)')


class NotATranscript(Unreadable):
    pass


class Resume(Struct, frozen=True):
    """Where, and with what in mind, a reader can carry on."""

    offset: int = 0
    line: int = 0
    format: str | None = None
    state: bytes = b"{}"


class Step(Struct, frozen=True):
    """What one record gave."""

    path: str
    format: str
    entries: Sequence[Entry] = ()
    line: int | None = None
    fault: tuple[str, str] | None = None  # place and reason
    resume: Resume | None = None
    stopped: Unreadable | None = None  # why nothing more of the file can be read


def reader_in(name: str | None, state: bytes) -> RecordReader | None:
    """A reader as it was left. Without one, as when it has changed since, the file is read from its start."""
    kind = next((reader for reader in RECORD_READERS if name == reader.NAME), None)
    try:
        return msgspec.json.decode(state, type=kind) if kind else None
    except msgspec.DecodeError:
        return None


def read_stream(from_the_start: Callable[[], IO[bytes]], path: str, resume: Resume | None = None) -> Iterator[Step]:
    try:
        if resume and (reader := reader_in(resume.format, resume.state)):
            (file := from_the_start()).seek(resume.offset)
            yield from read_records(json_stream.lines(file, resume.offset, resume.line), path, reader)
            return
        head = from_the_start().read(HEAD).removeprefix(codecs.BOM_UTF8)
        if not head.strip() and len(head) < HEAD - 3:
            raise NotATranscript("it is empty")
        if is_exported(head):
            raise NotATranscript("it is part of Helm's own export; give `helm import` the export's folder, unzipped")
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Unreadable("it is saved as UTF-16; save it as UTF-8")
        if path.lower().endswith(TEXT) and not _JSON_IN_TEXT.match(head):
            yield from _text(from_the_start(), head, path)
        elif _is_json_lines(head, path):
            yield from read_records(json_stream.lines(from_the_start()), path)
        elif _WHOLE_JSON.match(head) or re.match(rb'\s*\{\s*(?:"|\Z)', head):
            yield from read_records(
                (Line(line, item, 0, 0) for line, item in json_stream.items(from_the_start())), path
            )
        else:
            yield from _text(from_the_start(), head, path)
    except UnicodeDecodeError as error:
        raise Unreadable(NOT_UTF8) from error


def _text(file: IO[bytes], head: bytes, path: str) -> Iterator[Step]:
    if b"\0" in head:
        raise NotATranscript("it holds NUL bytes, so it is not text in UTF-8")
    first_lines = head.decode(errors="ignore").splitlines()
    reader = next((kind for kind in TEXT_READERS if first_lines and kind.recognises(first_lines, path)), None)
    if reader is None and path.lower().endswith((".json", ".jsonl")):
        raise NotATranscript("it does not begin as a JSON list or object; remove any comment or fence before that")
    if reader is None:
        raise NotATranscript("it is not a transcript in any format that Helm knows")
    content = file.read(LARGEST_RECORD + 1)
    if len(content) > LARGEST_RECORD:
        raise Unreadable(f"it is a text file of more than {LARGEST_RECORD >> 20} MB; split it")
    lines = (line.removesuffix("\n") for line in io.StringIO(content.decode("utf-8-sig"), newline=None))
    for entry in reader().read(enumerate(lines, 1), path):
        yield Step(path, reader.NAME, _kept([entry]))


def _is_json_lines(head: bytes, path: str) -> bool:
    if _WHOLE_JSON.match(head):
        return False
    if _OPENS_LINE.match(head):
        return True
    expected = head.lstrip().startswith(b"{") or Path(path).suffix.lower() in (".jsonl", ".ndjson")
    return expected and bool(_OBJECT_LINE.search(head))


def read_records(records: Iterable[Line], path: str, reader: RecordReader | None = None) -> Iterator[Step]:
    records = map(_labelled, records)
    if reader is None:
        reader, seen = _recognise(records)
        records = chain(seen, records)
    for number, value, offset, passed in records:
        if isinstance(value, Unfinished):
            yield Step(path, reader.NAME, fault=(UNFINISHED, str(value)))
            break
        entries, reason = _read(reader, value, number)
        resume = None
        if offset and reader.settled:
            with suppress(UnicodeEncodeError):  # it remembers half of a surrogate pair
                resume = Resume(offset, passed, reader.NAME, msgspec.json.encode(reader))
        yield Step(path, reader.NAME, entries, number, (f"line {number}", reason) if reason else None, resume)
    yield Step(path, reader.NAME, _kept(reader.finish()))


def _labelled(record: Line) -> Line:
    if isinstance(record.value, dict) and isinstance(record.value.get("type"), str):
        record.value["type"] = label(record.value["type"])
    return record


def _recognise(records: Iterator[Line]) -> tuple[RecordReader, list[Line]]:
    seen: list[Line] = []
    for record in islice(records, FIRST_RECORDS):
        seen.append(record)
        for reader in RECORD_READERS:
            if isinstance(record.value, dict) and reader.recognises(record.value):
                return reader(), seen
    if not seen:
        raise NotATranscript("it holds no records")
    if isinstance(seen[0].value, Unreadable):
        raise seen[0].value
    raise NotATranscript("its JSON is in no format that Helm knows; a plain list needs `role` and `content`")


def _read(reader: RecordReader, value: object, line: int) -> tuple[list[Entry], str | None]:
    """What a record gave before any fault is kept, and the fault is reported with it."""
    entries: list[Entry] = []
    if not isinstance(value, dict):
        return entries, str(value) if isinstance(value, Unreadable) else "it is not a JSON object"
    try:
        for entry in reader.read(value, line):
            entries += _kept([entry])
    except Unreadable as error:
        return entries, str(error)
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        return entries, f"it does not have the shape of a {reader.NAME} record ({type(error).__name__})"
    return entries, None


def _kept(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in map(Entry.checked, entries) if entry.text.strip()]
