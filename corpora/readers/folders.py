"""The files that an import names, with folders and zip archives opened."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from corpora.readers.files import MAX_MEMBERS, Source, check_unpacked, load, name_of, open_zip, read_member, storable
from corpora.readers.records import FORMATS
from partwise.errors import Refused


def is_collection(file: Path | str | Source) -> bool:
    return Path(name_of(file)).suffix.lower() == ".zip" or (not isinstance(file, Source) and os.path.isdir(file))


def members(file: Path | str | Source, notices: list[str]) -> Iterator[tuple[str, Source]]:
    """Each readable file of a folder or zip, with its path inside. Both give the same paths for the same files."""
    name = name_of(file)
    if not isinstance(file, Source) and os.path.isdir(file):
        paths = _walk(Path(file))
        chosen = _choose(name, list(paths), notices)
        check_unpacked(name, [paths[inner].stat().st_size for inner, _ in chosen])
        for inner, short in chosen:
            yield short, load(paths[inner], f"{name}/{inner}")
        return
    with open_zip(load(file)) as archive:
        entries = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist() if not entry.is_dir()}
        if len(entries) < sum(not entry.is_dir() for entry in archive.infolist()):
            raise Refused(f"{name} holds two files of the same name. Rename one.")
        for inner, short in _choose(name, list(entries), notices):
            yield short, Source(f"{name}/{inner}", read_member(archive, entries[inner]))


def _walk(folder: Path) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for path in folder.rglob("*"):
        if path.is_file():
            paths[storable(path.relative_to(folder).as_posix())] = path
        if len(paths) > MAX_MEMBERS:
            check_unpacked(folder.name, [0] * len(paths))
    return paths


def _choose(name: str, paths: Sequence[str], notices: list[str]) -> list[tuple[str, str]]:
    chosen: list[str] = []
    skipped: list[str] = []
    for inner in sorted(paths):
        path = PurePosixPath(inner)
        if any(piece.startswith((".", "__MACOSX", "~$")) and piece != ".." for piece in path.parts):
            continue
        is_data = path.suffix.lower() in FORMATS and path.stem.lower() not in ("readme", "license", "licence")
        (chosen if is_data else skipped).append(inner)
    if not chosen:
        raise Refused(f"{name} holds no .txt, CSV, TSV, xlsx or JSON files.")
    if skipped:
        notices.append(f"Did not read {len(skipped):,} other file(s) in {name}: {', '.join(skipped[:5])}.")
    top = posixpath.commonpath([posixpath.dirname(inner.lstrip("/")) for inner in chosen])
    return [(inner, inner.lstrip("/").removeprefix(f"{top}/")) for inner in chosen]
