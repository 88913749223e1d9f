"""Read the x-enVENT release (Troiano, Oberländer, Wegge and Klinger, LREC 2022) as texts and export rows.

Labels stay as the release gives them, since merging is a setting of the analysis or the training.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from corpora.readers.files import Source, load, open_zip, read_member, read_text
from partwise.errors import Refused

ADJUDICATOR = "adjudicated"
# macOS adds a "._" twin of every file when it zips a folder.
CORPUS = re.compile(r"(?:^|/)[^./][^/]*corpus\.json$")
WRITER_OFFSET = -1


@dataclass(frozen=True)
class Release:
    """A text has `id`, `parts` (one string, untouched so that offsets hold) and the release's `original_*` fields."""

    texts: list[dict[str, Any]]
    rows: list[dict[str, Any]]


def read(file: Path | str | Source, *, adjudicated: bool = False) -> Release:
    """Read the release's zip, from which the paper's corpus is taken, or either of its JSON files."""
    source = load(file)
    document = find(source)
    if document is None:
        raise Refused(f"{source.name} is not the x-enVENT release, as a zip or as JSON.")
    return convert(document, adjudicated=adjudicated)


def find(source: Source) -> list[Any] | None:
    """The release's list of texts, or None if the file is something else."""
    if source.suffix == ".zip":
        with open_zip(source) as archive:
            found = [member for member in archive.infolist() if CORPUS.search(member.filename)]
            if len(found) != 1:
                return None
            source = Source(found[0].filename, read_member(archive, found[0]))
    if source.suffix != ".json":
        return None
    try:
        document = orjson.loads(read_text(source))
    except orjson.JSONDecodeError:
        return None  # It may be JSON Lines. If not, the reader of tables says where it breaks.
    is_release = isinstance(document, list) and document and isinstance(document[0], dict)
    return document if is_release and "annotations" in document[0] else None


def convert(document: list[Any], *, adjudicated: bool = False) -> Release:
    texts: list[dict[str, Any]] = []
    rows: list[dict[str, Any]] = []
    for number, entry in enumerate(document, 1):
        try:
            origin = {key: entry[key] for key in ("original_dataset", "original_emotion") if key in entry}
            if not entry["text"].strip() or "\0" in entry["text"] or len(str(entry["id"])) > 255:
                raise Refused(f"Text {number} of the x-enVENT release is empty or damaged. Download it again.")
            texts.append({"id": str(entry["id"]), "parts": [entry["text"]], **origin})
            rows.extend(_rows(entry, adjudicated))
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise Refused(f"Text {number} does not have the layout of the x-enVENT release ({error!r}).") from error
    return Release(texts, rows)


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
