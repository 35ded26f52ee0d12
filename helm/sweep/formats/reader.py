"""What a reader is given and what it yields. A reader knows one format, and nothing of files or of the store."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct
from msgspec.structs import replace

from helm.memory.words import Words, well_formed
from helm.store.events import Authority

if TYPE_CHECKING:
    import apsw

Record = dict[str, Any]


class Entry(Struct, frozen=True):
    """One canonical event. One with blank text is dropped, so readers need not check."""

    kind: type[Words]
    authority: Authority
    text: str
    # The same wherever this entry is seen again: in a moved file, a fork or a newer export. It needs to be unique only
    # within the format. Without one, an entry is known by its words and its place.
    identity: tuple[object, ...] | None = None
    alias: tuple[object, ...] | None = None  # a second identity, where a tool replays records under new ids
    conversation: str | None = None  # the producer's id for it; without one, the file is the conversation
    at: datetime | None = None
    line: int | None = None  # only where it is not the line of the record being read
    message_id: str | None = None
    speaker: str | None = None  # a name that the operator goes by turns `person` into `operator`
    folder: str | None = None  # the working directory, which decides the project

    def checked(self) -> "Entry":
        """Fit to store, whatever the record held: text is text, and has no half of a surrogate pair."""
        if not isinstance(self.text, str):
            raise Unreadable("its text is not a string")
        named = {name: getattr(self, name) for name in ("text", "conversation", "message_id", "speaker", "folder")}
        return replace(self, **{name: well_formed(str(value)) for name, value in named.items() if value is not None})


class Unreadable(Exception):
    """This record makes no sense. It is parked and shown, so the message must not quote it."""


class RecordReader(Struct):
    """Reads JSON objects one at a time: the lines of a log, the items of an array, or a file's only object.

    Its fields are what it must remember from one record to the next. They are saved with the watermark whenever it
    is `settled`, so at those times they must hold no conversation text.
    """

    NAME: ClassVar[str]

    @classmethod
    def recognises(cls, record: Record) -> bool:
        """Asked of each of a file's first records in turn."""
        raise NotImplementedError

    def read(self, record: Record, line: int | None) -> Iterable[Entry]:
        raise NotImplementedError

    @property
    def settled(self) -> bool:
        """False while it holds back entries until it has seen what follows. The watermark then waits."""
        return True

    def finish(self) -> Iterable[Entry]:
        """Whatever it was holding back, at the end of the file as it stands."""
        return ()


class DatabaseReader(RecordReader):
    """A record reader whose tool also keeps its records in SQLite. The connection is read-only."""

    TABLES: ClassVar[frozenset[str]]  # a database that has these is this tool's

    @staticmethod
    def records(db: "apsw.Connection", after: int) -> Iterator[tuple[int, Record | Unreadable]]:
        """The rows after a rowid, in order, each with its own and in the shape that `read` takes."""
        raise NotImplementedError


class TextReader:
    """Reads a text file from its beginning each time. Lines come numbered from 1, without their ends or a BOM."""

    NAME: ClassVar[str]

    @classmethod
    def recognises(cls, head: list[str], name: str) -> bool:
        """Given the file's first lines, and its name."""
        raise NotImplementedError

    def read(self, lines: Iterator[tuple[int, str]], name: str) -> Iterable[Entry]:
        """Each entry must have its `line`."""
        raise NotImplementedError


def moment(value: object) -> datetime | None:
    """An ISO time, or Unix seconds or milliseconds. A time with no zone is taken as local."""
    if value is None or value == "":
        return None
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            parsed = datetime.fromisoformat(value.strip())
            parsed.astimezone()  # refuses a year that local time cannot show
            return parsed if parsed.tzinfo else parsed.astimezone()
        number = float(str(value))
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise Unreadable("its time is neither ISO 8601 (2027-01-31T09:00:00Z) nor Unix time") from error


def label(value: object) -> str:
    """A role or a speaker's type, whatever its case and the space around it."""
    return str(value).strip().lower()


def blocks(content: object) -> Iterator[Record]:
    """Content as typed blocks, whether it came as a string, one block or a list of either."""
    for block in content if isinstance(content, list) else [] if content is None else [content]:
        yield block if isinstance(block, dict) else {"type": "text", "text": str(block)}


def text_of(content: object) -> str:
    """The text in some content, without its images and its reasoning."""
    shown = (b for b in blocks(content) if b.get("type") not in ("thinking", "reasoning") and not b.get("thought"))
    return "\n\n".join(block["text"] for block in shown if isinstance(block.get("text"), str) and block["text"])


def arguments_text(arguments: object) -> str:
    """A tool's arguments, a line each, with strings unescaped so that their words can be searched and masked."""
    if isinstance(arguments, dict):
        return "\n".join(f"{name}: {arguments_text(value)}" for name, value in arguments.items())
    if isinstance(arguments, list):
        return "\n".join(map(arguments_text, arguments))
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def columns_of(db: "apsw.Connection", table: str) -> list[str]:
    """Another tool's tables vary with its version. One that is absent has no columns."""
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
