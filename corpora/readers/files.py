"""Bytes from files, folders and archives, within the size limits, and their text."""

import codecs
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TextIO

from partwise.errors import Refused

MAX_FILE_BYTES = 300_000_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_MEMBERS = 300_000
# Bytes that are valid UTF-8 are almost never anything else, whereas nearly all bytes are valid Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Source(NamedTuple):
    """A file's content, under the name that messages give it. The name's ending decides the format."""

    name: str
    data: bytes

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def name_of(file: Path | str | Source) -> str:
    name = file.name if isinstance(file, Source) else os.path.basename(os.path.abspath(file))
    return storable(name)


def storable(name: str) -> str:
    """A file's name can hold bytes that are not text, which no database accepts."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Refused(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB. Split it into several files.")


def load(file: Path | str | Source, name: str | None = None) -> Source:
    if isinstance(file, Source):
        check_size(file.name, len(file.data))
        return file
    path = Path(file)
    name = storable(name or path.name)
    try:
        check_size(name, path.stat().st_size)
        with path.open("rb") as stream:
            # A pipe or a device reports no size.
            data = stream.read() if path.is_file() else stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    check_size(name, len(data))
    return Source(name, data)


def encoding_of(source: Source, encoding: str | None = None) -> str:
    """The codec that decodes the whole file and drops its byte-order mark."""
    if source.data.startswith(b"PK\3\4"):
        raise Refused(
            f"{source.name} is a workbook or a zip file, where text is expected. Save it as CSV or plain text."
        )
    if encoding:
        try:
            source.data.decode(encoding)
        except LookupError as error:
            raise Refused(f"There is no encoding called {encoding!r}. Try utf-8, utf-16 or cp1252.") from error
        except UnicodeError as error:
            raise Refused(f"{source.name} is not in the encoding {encoding}: {error}.") from error
    else:
        import charset_normalizer

        matches = charset_normalizer.from_bytes(
            source.data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
        )
        encoding = min((match.encoding for match in matches), key=ENCODINGS.index, default=None)
        if encoding is None or (encoding != "utf_16" and b"\0" in source.data[:4]):
            raise Refused(
                f"{source.name} is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
                "Save it as UTF-8, or name its encoding."
            )
    return "utf_8_sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def open_text(source: Source, codec: str) -> TextIO:
    """Decode while reading, so that a large file is not held twice. Every kind of line end becomes a newline."""
    return io.TextIOWrapper(io.BytesIO(source.data), encoding=codec)


def read_text(file: Path | str | Source, encoding: str | None = None) -> str:
    source = load(file)
    return open_text(source, encoding_of(source, encoding)).read()


def check_unpacked(name: str, sizes: list[int]) -> None:
    if len(sizes) > MAX_MEMBERS:
        raise Refused(f"{name} holds more than the limit of {MAX_MEMBERS:,} files. Import it in several goes.")
    if sum(sizes) > MAX_UNPACKED_BYTES:
        raise Refused(
            f"{name} holds more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB unpacked. Import it in several goes."
        )


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    """An archive whose declared sizes are within the limit. zipfile reads no further than those."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            members = archive.infolist()
            check_unpacked(source.name, [member.file_size for member in members])
            if any(member.header_offset < 0 for member in members):
                raise zipfile.BadZipFile
            if not all(member.filename for member in members):
                raise zipfile.BadZipFile
            if any(member.flag_bits & 1 for member in members):
                raise Refused(f"{source.name} is protected by a password. Save it without one.")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise Refused(f"{source.name} uses an unusual compression. Pack it again as an ordinary zip file.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise Refused(f"{source.name} is damaged, or is not a {source.suffix} file. Save it again.") from error


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Without a size, zipfile would inflate all of a member that lies about its size before it noticed.
    with archive.open(member) as stream:
        return stream.read(member.file_size)
