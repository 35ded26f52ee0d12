"""What a transcript can be kept in: a plain file, a compressed one, a zip, or another program's database."""

import errno
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import IO, Any

import apsw
import msgspec
from msgspec.structs import replace

from helm.store.events import key_of
from helm.sweep.files import is_candidate
from helm.sweep.formats.known import DATABASE_READERS
from helm.sweep.formats.reader import DatabaseReader, Unreadable
from helm.sweep.json_stream import Line
from helm.sweep.reading import NotATranscript, Resume, Step, read_records, read_stream

EDGE = 1 << 16
MOST_MEMBERS = 200_000
DEEPEST_ZIP = 2  # an export may be a zip of zips
GREATEST_RATIO = 200  # chat compresses about tenfold
ALWAYS_ALLOWED = 64 << 20  # bytes unpacked, whatever the ratio

_ZIP, _ZSTD, _SQLITE = (b"PK\x03\x04", b"PK\x05\x06"), b"\x28\xb5\x2f\xfd", b"SQLite format 3\0"
_EXPORT = re.compile(r"conversations(?:-\d+)?\.(?:json|zip)")
_BOMB = f"it unpacks to more than {GREATEST_RATIO} times its size"


class Plain:
    """The one container that is read on from a byte offset."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self.file = path, file

    def steps(self, resume: Resume) -> Iterator[Step]:
        return read_stream(self._rewound, str(self.path), resume)

    def fingerprint(self, offset: int) -> bytes:
        """Of both ends of what lies before an offset, so that it costs the same for any size of file."""
        length, descriptor = min(offset, EDGE), self.file.fileno()
        return hashlib.sha256(os.pread(descriptor, length, 0) + os.pread(descriptor, length, offset - length)).digest()

    def _rewound(self) -> IO[bytes]:
        self.file.seek(0)
        return self.file

    @property
    def _allowance(self) -> int:
        return max(ALWAYS_ALLOWED, GREATEST_RATIO * os.fstat(self.file.fileno()).st_size)


class Compressed(Plain):
    def steps(self, resume: Resume) -> Iterator[Step]:
        import zstandard

        def unpacked() -> IO[bytes]:
            stream = zstandard.ZstdDecompressor().stream_reader(self._rewound(), read_across_frames=True, closefd=False)
            return io.BufferedReader(_Bounded(stream, self._allowance), 1 << 20)

        try:
            yield from (replace(step, resume=None) for step in read_stream(unpacked, str(self.path)))
        except zstandard.ZstdError as error:
            raise Unreadable("its compression is damaged") from error


class Archive(Plain):
    def steps(self, resume: Resume) -> Iterator[Step]:
        self._left, found = self._allowance, False
        try:
            for step in self._members(self.file, str(self.path), depth=1):
                found = True
                yield step
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError, OSError) as error:
            # Bad bzip2 data has no errno, and a bad offset is a bad seek. Any other is the disk's, and is tried again.
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise
            raise Unreadable("the zip is damaged or incomplete; download it again") from error
        except (RuntimeError, NotImplementedError) as error:
            raise Unreadable("the zip is encrypted or packed in an unusual way; unzip it first") from error
        if not found:
            raise NotATranscript("the zip holds no transcript in any format that Helm knows")

    def _members(self, file: IO[bytes], path: str, depth: int) -> Iterator[Step]:
        if depth > DEEPEST_ZIP:
            raise _Refused(f"it has zips nested more than {DEEPEST_ZIP} deep")
        with zipfile.ZipFile(file) as archive:
            if len(archive.infolist()) > MOST_MEMBERS:
                raise _Refused(f"it holds more than {MOST_MEMBERS:,} files")
            members = _worth_reading(archive.infolist())
            self._left -= sum(member.file_size for member in members)  # zipfile never unpacks more than is declared
            if self._left < 0:
                raise _Refused(_BOMB)
            for member in members:
                yield from self._member(archive, member, f"{path}/{member.filename}", depth)

    def _member(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str, depth: int) -> Iterator[Step]:
        """One bad member is parked, and the others are still read."""
        try:
            if member.filename.lower().endswith(".zip"):
                yield from self._members(archive.open(member), path, depth + 1)
                return
            for step in read_stream(lambda: archive.open(member), path):
                fault = step.fault and (f"{member.filename}, {step.fault[0]}", step.fault[1])
                yield replace(step, resume=None, fault=fault)
        except _Refused:
            raise
        except Unreadable as error:
            if not isinstance(error, NotATranscript) or _EXPORT.fullmatch(PurePosixPath(member.filename).name):
                yield Step(path, "zip", fault=(member.filename, str(error)))


class Database(Plain):
    """Read on from a rowid, and only ever read."""

    def steps(self, resume: Resume) -> Iterator[Step]:
        try:
            with closing(self._connect()) as db:
                kind = self._kind(db)
                rows = (Line(rowid, record, rowid, 0) for rowid, record in kind.records(db, resume.offset))
                for step in read_records(rows, str(self.path), msgspec.json.decode(resume.state, type=kind)):
                    yield replace(step, line=None, fault=step.fault and (f"row {step.line}", step.fault[1]))
        except apsw.BusyError as error:
            raise OSError(0, "its owner has it locked") from error
        except (apsw.Error, UnicodeDecodeError) as error:
            raise Unreadable(f"its database cannot be read ({type(error).__name__})") from error

    def fingerprint(self, offset: int) -> bytes:
        """Of the row at the offset. If that has changed or gone, the database may be another one."""
        try:
            with closing(self._connect()) as db:
                return key_of(next(self._kind(db).records(db, offset - 1), None))
        except (apsw.Error, UnicodeDecodeError, Unreadable):
            return b""

    def _connect(self) -> apsw.Connection:
        db = apsw.Connection(str(self.path), flags=apsw.SQLITE_OPEN_READONLY)
        db.set_busy_timeout(2000)
        db.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
        return db

    @staticmethod
    def _kind(db: apsw.Connection) -> type[DatabaseReader]:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
        for reader in DATABASE_READERS:
            if tables >= reader.TABLES:
                return reader
        raise NotATranscript("its database is not one that Helm knows")


def container_of(path: Path, file: IO[bytes]) -> Plain:
    magic = os.pread(file.fileno(), 16, 0)
    kinds = ((_ZIP, Archive), (_ZSTD, Compressed), (_SQLITE, Database))
    return next((kind for opening, kind in kinds if magic.startswith(opening)), Plain)(path, file)


class _Refused(Unreadable):
    pass


class _Bounded(io.RawIOBase):
    def __init__(self, stream: Any, allowance: int) -> None:
        self._stream, self._left = stream, allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._left -= count
        if self._left < 0:
            raise _Refused(_BOMB)
        return count


def _worth_reading(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Of a chat export, only its conversations: the rest is uploads and account details."""
    files = sorted((m for m in members if not m.is_dir() and is_candidate(m.filename)), key=lambda m: m.filename)
    return [member for member in files if _EXPORT.fullmatch(PurePosixPath(member.filename).name)] or files
