"""JSON files as streams of records, so that memory follows the largest record and not the file."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from helm.sweep.formats.reader import Unreadable

LARGEST_RECORD = 128 << 20  # bytes in one line, or characters in one conversation
CHUNK = 1 << 20
TOO_LARGE = f"a record is larger than {LARGEST_RECORD >> 20} MB"
TOO_DEEP = "its JSON is nested too deeply"
NOT_UTF8 = "it is not UTF-8; save it as UTF-8"

_DECODER = json.JSONDecoder(strict=False)
_LIST = re.compile(r'\s*(?:\{\s*"conversations"\s*:\s*)?\[')
_GAP = re.compile(r"[\s,]*")


class Line(NamedTuple):
    number: int
    value: object  # an Unreadable in place of what could not be parsed
    offset: int  # where reading would carry on after this line,
    lines_passed: int  # and how many line ends lie before that


class Unfinished(Unreadable):
    """The file stops in the middle of a record. It may still be being written."""


def parse_line(raw: bytes) -> object:
    try:
        return _DECODER.decode(raw.decode("utf-8-sig").strip().removesuffix(","))
    except UnicodeDecodeError:
        return Unreadable(NOT_UTF8)
    except RecursionError:
        return Unreadable(TOO_DEEP)
    except ValueError:
        return Unreadable("it is not valid JSON")


def lines(file: IO[bytes], offset: int = 0, passed: int = 0) -> Iterator[Line]:
    """A last line with no line end counts once it is a whole object. Until then it is not passed."""
    while raw := file.readline(LARGEST_RECORD):
        size, ended = len(raw), raw.endswith(b"\n")
        value: object = None
        if size == LARGEST_RECORD and not ended:
            while not ended and (rest := file.readline(CHUNK)):
                size, ended = size + len(rest), rest.endswith(b"\n")
            value = Unreadable(TOO_LARGE)
        elif raw.removeprefix(codecs.BOM_UTF8).strip():
            value = parse_line(raw)
        if not ended and value is not None and not isinstance(value, dict):
            old_mac = b"}\r{" in raw
            reason = "its lines end in CR alone; save it with LF" if old_mac else "its last line is cut short"
            yield Line(passed + 1, Unfinished(reason), offset, passed)
            return
        number, offset, passed = passed + 1, offset + size, passed + ended
        if value is not None:
            yield Line(number, value, offset, passed)
        if not ended:  # whatever has been written since belongs to the next reading
            return


def items(file: IO[bytes]) -> Iterator[tuple[int, object]]:
    """Each item of an array, or each object of a file that has no array, with the line where it begins."""
    text = codecs.getreader("utf-8-sig")(file)
    buffer = text.read(CHUNK)
    opening = _LIST.match(buffer)
    position = opening.end() if opening else 0
    line = 1 + buffer.count("\n", 0, position)
    while True:
        start = gap.end() if (gap := _GAP.match(buffer, position)) else position
        line, position = line + buffer.count("\n", position, start), start
        if opening and buffer.startswith("]", position):
            if opening[0].strip() == "[" and (buffer[position + 1 :] + text.read(CHUNK)).strip():
                raise Unreadable(f"there is more after its JSON array ends, near line {line}")
            return
        try:
            value, end = _DECODER.raw_decode(buffer, position)
        except RecursionError as error:
            raise Unreadable(TOO_DEEP) from error
        except ValueError as error:
            fault = getattr(error, "pos", position)
            cut_short = len(buffer) - fault < 10 or str(error).startswith("Unterminated string")
            if not cut_short:
                where = line + buffer.count("\n", position, fault)
                raise Unreadable(f"it is not valid JSON at line {where}") from error
            if len(buffer) - position > LARGEST_RECORD:
                raise Unreadable(TOO_LARGE) from error
            if not (more := text.read(max(CHUNK, len(buffer) - position))):
                if opening or position < len(buffer):
                    raise Unfinished("its JSON is cut short or invalid at the end") from error
                return
            buffer, position = buffer[position:] + more, 0
            continue
        wrapped = value.get("conversations") if isinstance(value, dict) and not opening else None
        yield from ((line, item) for item in (wrapped if isinstance(wrapped, list) else [value]))
        line, position = line + buffer.count("\n", position, end), end
