"""The x-enVENT release (Troiano, Oberländer, Wegge and Klinger, LREC 2022) as texts and rows.

Labels stay as the release gives them, since merging is a setting of the analysis or the training.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from corpora.readers.fields import Fields
from corpora.readers.files import File, Source, load, open_zip, read_member, read_text
from partwise.errors import Refused

ADJUDICATOR = "adjudicated"
# macOS adds a "._" twin of every file when it zips a folder.
CORPUS = re.compile(r"(?:^|/)[^./][^/]*corpus\.json$")
WRITER_OFFSET = -1
METADATA = ("original_dataset", "original_emotion")


class Event(NamedTuple):
    id: str
    # Untouched, so that offsets hold.
    text: str
    metadata: Fields


class Release(NamedTuple):
    texts: list[Event]
    # With the columns of an export.
    rows: list[Fields]


def read(file: File, *, adjudicated: bool = False) -> Release:
    """Read the release's zip, from which the paper's corpus is taken, or one of its JSON files."""
    source = load(file)
    document = find(source)
    if document is None:
        raise Refused(f"{source.name} is not the x-enVENT release, as a zip or as JSON.")
    return convert(document, adjudicated=adjudicated)


def find(source: Source) -> list[dict[str, Any]] | None:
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
    match document:
        case [{"annotations": _}, *_]:
            return document
    return None


def convert(document: list[dict[str, Any]], *, adjudicated: bool = False) -> Release:
    release = Release([], [])
    for number, entry in enumerate(document, 1):
        try:
            metadata = {key: entry[key] for key in METADATA if key in entry}
            event = Event(str(entry["id"]), entry["text"], metadata)
            if not event.text.strip() or "\0" in event.text or len(event.id) > 255:
                raise Refused(
                    f"Text {number} of the x-enVENT release is empty or damaged. Download it again."
                )
            release.texts.append(event)
            for annotation in entry["annotations"]["aggregated" if adjudicated else "raw"]:
                release.rows.extend(rows_of(event, annotation, adjudicated))
        except (KeyError, IndexError, TypeError, AttributeError) as error:
            raise Refused(
                f"Text {number} does not have the layout of the x-enVENT release ({error!r})."
            ) from error
    return release


def rows_of(event: Event, annotation: dict[str, Any], adjudicated: bool) -> Iterator[Fields]:
    for rated in annotation["experiencers"]:
        # The offset decides, because the release spells the writer's name in several ways.
        begin, end = rated["begin"], rated["end"]
        is_writer = begin == WRITER_OFFSET
        appraisals = rated["appraisals"]
        if adjudicated:
            appraisals = {key: ratings["avg"] for key, ratings in appraisals.items()}
        yield {
            "text_id": event.id,
            "part": 1,
            "annotator": ADJUDICATOR if adjudicated else annotation["id"][-1],
            "experiencer": "writer" if is_writer else f"p1:{begin}-{end}",
            "text": event.text,
            "emotion": [label.replace(" ", "_") for label in rated["emotion"]],
            **appraisals,
            "confidence": None,
            "source": "adjudicated" if adjudicated else "imported",
            "experiencer_text": "" if is_writer else event.text[begin:end],
        }
