"""What a researcher hands to the engine: settings, an export, a codebook and new texts."""

from argparse import ArgumentParser
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal, Self, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from annotation.protocols.questions.base import CodebookEntry
from corpora.options import ImportOptions
from corpora.parts import part_text, speakers_of
from corpora.preparing import Preparer
from corpora.readers.files import File, Source, load, read_text
from corpora.readers.records import JSON, Record, read_records
from corpora.readers.texts import read_texts
from partwise.errors import Refused
from training.engine import rows
from training.engine.families import Settings
from training.engine.questions import KINDS, Kind
from training.engine.recipes import RECIPES
from training.engine.settings import read_assignments, settings_for
from training.engine.texts import NewText

MOST_PARTS = 1000
Checked = TypeVar("Checked", bound=BaseModel)


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    text_id: str
    part: int = Field(ge=1, le=MOST_PARTS)
    annotator: str
    experiencer: str
    text: str
    confidence: float | None = None
    changed: list[str] | None = None


class _Option(BaseModel):
    key: str


class _Question(BaseModel):
    key: str
    type: str
    label: str
    options: list[_Option] = []
    required: bool = True
    min: int = 0
    max: int = 0
    per: Literal["part", "text"] = "part"
    exclusive: list[str] = []
    merge: str = ""

    @field_validator("type")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in KINDS:
            raise ValueError(f"it must be one of {', '.join(KINDS)}")
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        kind = KINDS[self.type]
        if kind is Kind.NUMBER and self.min >= self.max:
            raise ValueError(f"a {self.type} needs a min below its max")
        if kind in (Kind.ONE_CLASS, Kind.SOME_CLASSES) and not self.options:
            raise ValueError("a choice needs options")
        return self

    def entry(self) -> CodebookEntry:
        return {
            "key": self.key,
            "type": self.type,
            "label": self.label,
            "required": self.required,
            "options": [{"key": option.key, "label": option.key} for option in self.options],
            "min": self.min,
            "max": self.max,
            "per": self.per,
            "exclusive": self.exclusive,
            "merge": self.merge,
        }


def add_recipe_arguments(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--recipe", required=required, choices=list(RECIPES))
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting; repeatable",
    )
    parser.add_argument(
        "--test-ids",
        type=Path,
        metavar="FILE",
        help="test on these texts, one id a line, not on folds",
    )


def settings_from_arguments(
    recipe: str, assignments: Iterable[str], test_ids: Path | None
) -> Settings:
    changes = read_assignments(assignments)
    if test_ids is not None:
        lines = read_text(load(test_ids)).splitlines()
        changes["test_ids"] = [line.strip() for line in lines if line.strip()]
        if not changes["test_ids"]:
            raise Refused(f"{test_ids.name} lists no text ids.")
    return settings_for(recipe, changes)


def read_export(source: Source, keys: Collection[str]) -> list[rows.Record]:
    """`keys` are the columns that come of the questions, which keep their case."""
    if source.suffix not in JSON:
        raise Refused(
            f"{source.name} is not JSON Lines. "
            "Write it with `partwise export STUDY --format jsonl`."
        )
    records = read_records(source, ["text_id", "part", "annotator", "text"], optional=keys)
    return [_checked(_Row, record).model_dump() for record in records]


def read_codebook(file: File) -> list[CodebookEntry]:
    records = read_records(file, ["key", "type"])
    return [_checked(_Question, record).entry() for record in records]


def _checked(model: type[Checked], record: Record) -> Checked:
    try:
        return model.model_validate(record.fields)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].lower()
        if problem["loc"]:
            message = f"{problem['loc'][0]}: {message}"
        raise record.refusal(f"{message}.") from None


def read_new_texts(file: Path | Source, kind: str, language: str = "en") -> list[NewText]:
    """Texts in any format that an import reads, cleaned and split as an import would."""
    options, texts = ImportOptions(), []
    preparer = Preparer(kind, options, language)
    for number, raw in enumerate(read_texts([file], kind, options, notices=[]), 1):
        draft = preparer.prepare(raw)
        if not 1 <= draft.part_count <= MOST_PARTS:
            raise Refused(
                f"{raw.where}: the text has {draft.part_count} parts, and needs 1 to {MOST_PARTS}."
            )
        parts = orjson.loads(draft.parts)
        text = NewText(
            id=draft.key or str(number),
            parts=[part_text(part) for part in parts],
            experiencers=[_notation(who) for who in orjson.loads(draft.experiencers)],
        )
        if kind == "conversation":
            text["speakers"] = speakers_of(parts)
        texts.append(text)
    if not texts:
        raise Refused("There are no texts to predict for.")
    return texts


def _notation(experiencer: str | dict[str, int]) -> str:
    """As an export writes a name or a span."""
    if isinstance(experiencer, str):
        return experiencer
    return "p{part}:{start}-{end}".format(**experiencer)
