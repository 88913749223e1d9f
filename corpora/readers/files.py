"""Bytes from files, folders and archives, within the size limits, and their text."""

import io
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, TextIO

from corpora.readers.decoding import encoding_of, open_text
from corpora.readers.disk import Content, OnDisk, is_large
from partwise.errors import Refused

MAX_FILE_BYTES = 300_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_MEMBERS = 300_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


class Source(NamedTuple):
    """A file's content, under the name that messages give it, whose ending decides the format."""

    name: str
    content: Content
    # Only the file's beginning, for a preview. Its last record may be cut short.
    partial: bool = False

    @property
    def size(self) -> int:
        return len(self.content)

    @property
    def data(self) -> bytes:
        """All of it in memory. `open_text` needs none."""
        return self.content if isinstance(self.content, bytes) else self.content.read()

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()


File = Path | str | Source


def name_of(file: File) -> str:
    name = file.name if isinstance(file, Source) else os.path.basename(os.path.abspath(file))
    return storable(name)


def storable(name: str) -> str:
    """A file's name can hold bytes that are not text, which no database accepts."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        limit = f"the limit of {MAX_FILE_BYTES // 10**6} MB"
        raise Refused(f"{name} is larger than {limit}. Split it into several files.")


def load(file: File, name: str | None = None) -> Source:
    if isinstance(file, Source):
        check_size(file.name, file.size)
        return file
    path = Path(file)
    name = storable(name or path.name)
    try:
        size = path.stat().st_size
        check_size(name, size)
        if is_large(size):
            return Source(name, OnDisk(path.open("rb")))
        with path.open("rb") as stream:
            # A pipe or a device reports no size.
            data = stream.read() if path.is_file() else stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    check_size(name, len(data))
    return Source(name, data)


def read_text(file: File, encoding: str | None = None) -> str:
    return text_stream(load(file), encoding).read()


def text_stream(source: Source, encoding: str | None) -> TextIO:
    return open_text(source.content, encoding_of(source.name, source.content, encoding))


def check_count(name: str, count: int) -> None:
    if count > MAX_MEMBERS:
        raise _too_much(name, f"{MAX_MEMBERS:,} files")


def check_unpacked(name: str, sizes: list[int]) -> None:
    check_count(name, len(sizes))
    if sum(sizes) > MAX_UNPACKED_BYTES:
        raise _too_much(name, f"{MAX_UNPACKED_BYTES // 10**6} MB unpacked")


def _too_much(name: str, limit: str) -> Refused:
    return Refused(f"{name} holds more than the limit of {limit}. Import it in several goes.")


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    """An archive whose declared sizes are within the limit. zipfile reads no further than those."""
    name = name_of(file)
    content = file if isinstance(file, Path) and file.is_file() else seekable(load(file).content)
    try:
        with zipfile.ZipFile(content) as archive:
            _check_members(name, archive.infolist())
            yield archive
    except _DAMAGE as error:
        suffix = PurePosixPath(name).suffix.lower()
        raise Refused(f"{name} is damaged, or is not a {suffix} file. Save it again.") from error


def seekable(content: Content) -> IO[bytes]:
    return io.BytesIO(content) if isinstance(content, bytes) else content.file


def _check_members(name: str, members: list[zipfile.ZipInfo]) -> None:
    check_unpacked(name, [member.file_size for member in members])
    for member in members:
        if member.header_offset < 0 or not member.filename:
            raise zipfile.BadZipFile
        if member.flag_bits & 1:
            raise Refused(f"{name} is protected by a password. Save it without one.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused(f"{name} uses an unusual compression. Pack it as an ordinary zip file.")


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Without a size, zipfile would inflate all of a member that lies about its size.
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def member_content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Content:
    if not is_large(member.file_size):
        return read_member(archive, member)
    content = OnDisk.temporary()
    with archive.open(member) as stream:
        shutil.copyfileobj(stream, content.file)
    return content
