"""The files in a dataset's zip, and what it says of itself in `dataset.json`.

The training engine reads these too, so there is no Django here.
"""

from pydantic import BaseModel, Field, ValidationError

from corpora.readers.files import File, Source, load, open_zip, read_member
from partwise.errors import Refused

ANSWERS = "answers.jsonl"
CODEBOOK = "codebook.json"
MANIFEST = "dataset.json"


class SkippedPart(BaseModel):
    """A part that belongs to the text so far of some row, and may have no row of its own."""

    text_id: str
    part: int = Field(ge=1)
    text: str


class Manifest(BaseModel):
    # Of the answers.
    sha256: str
    # An adjudicated row does not say whether it settles simulated answers.
    simulated: bool
    # Each column's kind, in their order.
    columns: dict[str, str]
    skipped_parts: list[SkippedPart]
    # The corpus's.
    kind: str | None = None


def read_manifest(file: File) -> Manifest:
    source = load(file)
    try:
        return Manifest.model_validate_json(source.data)
    except ValidationError:
        raise Refused(f"{source.name} is damaged. Download the dataset again.") from None


def unzip(file: File) -> dict[str, Source]:
    """Those of the three files that a zip holds. One from version 0.1.0 has no manifest."""
    found = {}
    with open_zip(file) as archive:
        for name in {ANSWERS, CODEBOOK, MANIFEST}.intersection(archive.namelist()):
            found[name] = Source(name, read_member(archive, archive.getinfo(name)))
    return found
