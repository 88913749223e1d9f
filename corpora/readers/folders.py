"""The files that an import names, with folders and zip archives opened."""

import os
import posixpath
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from corpora.asking import listing
from corpora.readers import files
from corpora.readers.files import File, Source, check_count, check_unpacked, load, name_of, storable
from corpora.readers.heads import HEAD_BYTES, cut, load_head
from corpora.readers.records import FORMATS, SHEETS
from partwise.errors import Refused

# What an operating system or an open workbook leaves in a folder.
_HIDDEN = ("/.", "/__macosx", "/~$", "/thumbs.db", "/desktop.ini")
_NOT_DATA = ("readme", "license", "licence")
_NAME_IS_UTF8 = 0x800


def is_collection(file: File) -> bool:
    return name_of(file).lower().endswith(".zip") or _is_folder(file)


def _is_folder(file: File) -> bool:
    return not isinstance(file, Source) and os.path.isdir(file)


def members(file: File, notices: list[str], heads: bool = False) -> Iterator[tuple[str, Source]]:
    """Each readable file of a folder or zip, with its path inside, which is the same for both.

    With `heads`, a large file is read only as far as a preview needs.
    """
    if _is_folder(file):
        return _in_folder(Path(str(file)), notices)
    return _in_zip(file, notices, heads)


def _in_folder(folder: Path, notices: list[str]) -> Iterator[tuple[str, Source]]:
    name = name_of(folder)
    paths: dict[str, Path] = {}
    for path in folder.rglob("*"):
        if path.is_file():
            paths[storable(path.relative_to(folder).as_posix())] = path
        check_count(name, len(paths))  # At once, in case this is someone's whole disk.
    chosen = _choose(name, paths, notices)
    check_unpacked(name, [paths[inner].stat().st_size for inner in chosen])
    for inner, short in _shortened(chosen):
        yield short, load(paths[inner], f"{name}/{inner}")


def _in_zip(file: File, notices: list[str], heads: bool) -> Iterator[tuple[str, Source]]:
    name = name_of(file)
    with files.open_zip(file) as archive:
        listed = [(_path_of(entry), entry) for entry in archive.infolist()]
        listed = [(path, entry) for path, entry in listed if not path.endswith("/")]
        entries = dict(listed)
        if len(entries) < len(listed):
            raise Refused(f"{name} holds two files of the same name. Rename one.")
        for inner, short in _shortened(_choose(name, entries, notices)):
            if heads and not inner.lower().endswith(SHEETS):
                with archive.open(entries[inner]) as stream:
                    yield short, cut(Source(f"{name}/{inner}", stream.read(HEAD_BYTES + 1)))
                continue
            source = Source(f"{name}/{inner}", files.member_content(archive, entries[inner]))
            yield short, load_head(source) if heads else source


def _path_of(entry: zipfile.ZipInfo) -> str:
    path = entry.filename
    if not entry.flag_bits & _NAME_IS_UTF8 and not path.isascii():
        # A Mac writes UTF-8 without saying so. Windows does use the code page that zipfile assumes.
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()
    return path.replace("\\", "/")


def _choose(name: str, paths: Iterable[str], notices: list[str]) -> list[str]:
    chosen: list[str] = []
    skipped: list[str] = []
    for inner in sorted(paths, key=lambda path: unicodedata.normalize("NFC", path)):
        lowered = f"/{inner.lower()}".replace("/../", "/").replace("/./", "/")
        if any(map(lowered.__contains__, _HIDDEN)):
            continue
        stem = lowered.rpartition("/")[2].rpartition(".")[0]
        if lowered.endswith(FORMATS) and stem not in _NOT_DATA:
            chosen.append(inner)
        else:
            skipped.append(inner)
    if not chosen:
        raise Refused(f"{name} holds no .txt, CSV, TSV, xlsx or JSON files.")
    if skipped:
        others = f"{len(skipped):,} other file(s) in {name}"
        notices.append(f"Did not read {others}: {listing(skipped, 5)}.")
    return chosen


def _shortened(paths: list[str]) -> Iterator[tuple[str, str]]:
    """Each path, and the same without the folders that all of them are in."""
    top = posixpath.commonpath(list({path.lstrip("/").rpartition("/")[0] for path in paths}))
    for path in paths:
        yield path, path.lstrip("/").removeprefix(f"{top}/")
