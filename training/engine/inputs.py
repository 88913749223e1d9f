"""What a researcher hands to the engine: settings, an export, a codebook, test ids and new texts."""

from argparse import ArgumentParser
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Literal, Self

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from corpora.options import ImportOptions
from corpora.parts import part_text
from corpora.preparing import Preparer
from corpora.readers.files import File, Source, load, read_text
from corpora.readers.records import JSON, Record, read_records
from corpora.readers.texts import read_texts
from partwise.errors import Refused
from training.engine.settings import RECIPES, Settings, settings_from

MOST_PARTS = 1000


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    text_id: str
    part: int = Field(ge=1, le=MOST_PARTS)
    annotator: str
    experiencer: str
    text: str
    confidence: float | None = None


class _Option(BaseModel):
    key: str


class _Question(BaseModel):
    key: str
    type: Literal["single", "multiple", "scale", "text"]
    label: str
    options: list[_Option] = []
    required: bool = True
    min: float = 0
    max: float = 0

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.type != "text" and not (self.min < self.max if self.type == "scale" else self.options):
            raise ValueError("a choice needs options, and a scale a min below its max")
        return self


def add_recipe_arguments(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--recipe", required=required, choices=list(RECIPES))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting; repeatable")
    parser.add_argument(
        "--test-ids", type=Path, metavar="FILE", help="test on these texts, one id a line, not on folds"
    )


def settings_from_arguments(recipe: str, assignments: Iterable[str], test_ids: Path | None) -> Settings:
    if test_ids is None:
        return settings_from(recipe, assignments)
    ids = [line.strip() for line in read_text(load(test_ids)).splitlines() if line.strip()]
    if not ids:
        raise Refused(f"{test_ids.name} lists no text ids.")
    return settings_from(recipe, assignments, test_ids=ids)


def read_export(source: Source, keys: Collection[str]) -> list[dict[str, Any]]:
    """`keys` are those of the questions, which keep their case."""
    if source.suffix not in JSON:
        raise Refused(f"{source.name} is not JSON Lines. Write it with `partwise export STUDY --format jsonl`.")
    records = read_records(source, ["text_id", "part", "annotator", "text"], optional=keys)
    return [_checked(_Row, record) for record in records]


def read_codebook(file: File) -> list[dict[str, Any]]:
    return [_checked(_Question, record) for record in read_records(file, ["key", "type"])]


def _checked(model: type[BaseModel], record: Record) -> dict[str, Any]:
    try:
        return model.model_validate(record.fields).model_dump()
    except ValidationError as error:
        problem = error.errors()[0]
        raise record.refusal(": ".join([*map(str, problem["loc"][:1]), problem["msg"].lower()]) + ".") from None


def read_new_texts(file: Path | Source, kind: str, language: str = "en") -> list[dict[str, Any]]:
    """Texts to predict for, in any format that an import reads, cleaned and split as an import would."""
    options, texts = ImportOptions(), []
    preparer = Preparer(kind, options, language)
    for number, raw in enumerate(read_texts([file], kind, options, notices=[]), 1):
        draft = preparer.prepare(raw)
        if not 1 <= draft.part_count <= MOST_PARTS:
            raise Refused(f"{raw.where}: the text has {draft.part_count} parts, and needs 1 to {MOST_PARTS}.")
        people = orjson.loads(draft.experiencers)
        texts.append(
            {
                "id": draft.key or str(number),
                "parts": [part_text(part) for part in orjson.loads(draft.parts)],
                "experiencers": [
                    who if isinstance(who, str) else "p{part}:{start}-{end}".format(**who) for who in people
                ],
            }
        )
    if not texts:
        raise Refused("There are no texts to predict for.")
    return texts
