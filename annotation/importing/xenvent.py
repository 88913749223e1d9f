"""Read the x-enVENT release (Troiano, Oberländer, Wegge and Klinger, LREC 2022) as texts and export rows.

Labels stay as the release gives them, since merging is a setting of the analysis or the training.
"""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from partwise.errors import Refused

ADJUDICATOR = "adjudicated"
MAX_BYTES = 200 * 2**20  # Ten times the release.
WRITER_OFFSET = -1


@dataclass(frozen=True)
class Release:
    """A text has `id`, `parts` (one string, untouched so that offsets hold) and the release's `original_*` fields."""

    texts: list[dict[str, Any]]
    rows: list[dict[str, Any]]


def read(path: Path | str, *, adjudicated: bool = False) -> Release:
    """Read the release's zip, from which the paper's corpus is taken, or either of its JSON files."""
    return convert(load(Path(path)), adjudicated=adjudicated)


def load(path: Path) -> Any:
    try:
        return orjson.loads(_corpus_bytes(path).removeprefix(b"\xef\xbb\xbf"))
    except (orjson.JSONDecodeError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise Refused(f"{path.name} is not the x-enVENT release, as a zip or as JSON: {error}.") from error


def is_release(document: Any) -> bool:
    return (
        isinstance(document, list) and bool(document) and isinstance(document[0], dict) and "annotations" in document[0]
    )


def convert(document: Any, *, adjudicated: bool = False) -> Release:
    if not is_release(document):
        raise Refused("This is not the x-enVENT release: it should be a list of texts, each with its annotations.")
    texts, rows = [], []
    for number, entry in enumerate(document, 1):
        try:
            origin = {key: entry[key] for key in ("original_dataset", "original_emotion") if key in entry}
            texts.append({"id": str(entry["id"]), "parts": [entry["text"]], **origin})
            rows.extend(_rows(entry, adjudicated))
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise Refused(f"Text {number} does not have the layout of the x-enVENT release ({error!r}).") from error
    return Release(texts, rows)


def _corpus_bytes(path: Path) -> bytes:
    if not zipfile.is_zipfile(path):
        _check_size(path.name, path.stat().st_size)
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        # macOS adds a "._" twin of every file when it zips a folder.
        found = [
            member
            for member in archive.infolist()
            if member.filename.endswith("corpus.json") and not Path(member.filename).name.startswith(".")
        ]
        if len(found) != 1:
            raise Refused(f"{path.name} should hold exactly one file ending in corpus.json, and holds {len(found)}.")
        _check_size(found[0].filename, found[0].file_size)
        return archive.read(found[0])


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise Refused(f"{name} is larger than {MAX_BYTES // 2**20} MB, so it cannot be the x-enVENT release.")


def _rows(entry: dict[str, Any], adjudicated: bool) -> Iterator[dict[str, Any]]:
    for annotation in entry["annotations"]["aggregated" if adjudicated else "raw"]:
        for rated in annotation["experiencers"]:
            # The offset decides, because the release spells the writer's name in several ways.
            begin, end = rated["begin"], rated["end"]
            is_writer = begin == WRITER_OFFSET
            yield {
                "text_id": str(entry["id"]),
                "part": 1,
                "annotator": ADJUDICATOR if adjudicated else annotation["id"][-1],
                "experiencer": "writer" if is_writer else f"p1:{begin}-{end}",
                "text": entry["text"],
                "emotion": [label.replace(" ", "_") for label in rated["emotion"]],
                **{key: value["avg"] if adjudicated else value for key, value in rated["appraisals"].items()},
                "confidence": None,
                "source": "adjudicated" if adjudicated else "imported",
                "experiencer_text": "" if is_writer else entry["text"][begin:end],
            }
