"""The frozen datasets that runs train on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from annotation.datasets import content, freezing
from annotation.datasets.models import Dataset
from annotation.exports.selection import included
from annotation.models import Answer, Assignment, Study
from corpora.parts import part_text
from partwise.errors import Refused
from training.engine.settings import Settings

if TYPE_CHECKING:
    from training.engine.examples import Data


def freeze(study: Study, user: Any) -> Dataset:
    """The adjudicated progressions if every annotated text has one, and otherwise the answers that count."""
    settled = Answer.objects.filter(assignment__study=study, assignment__source=Assignment.Source.ADJUDICATED)
    unsettled = Answer.objects.filter(assignment__in=included(study)).exclude(text__in=settled.values("text"))
    return freezing.freeze(study, user, labels="adjudicated" if settled.exists() and not unsettled.exists() else "raw")


def find_dataset(study: Study, pk: int | None) -> Dataset | None:
    dataset = study.datasets.filter(pk=pk).first() if pk is not None else None
    if pk is not None and dataset is None:
        raise Refused(f"The study {study} has no dataset {pk}.")
    return dataset


def examples_from(dataset: Dataset, settings: Settings) -> "Data":
    from training.engine.examples import prepare

    rows = list(content.rows(dataset))
    return prepare([*rows, *_unanswered_parts(dataset, rows)], dataset.protocol.codebook(), settings)


def _unanswered_parts(dataset: Dataset, rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A part that nobody rated has no row, but it still belongs to the text so far."""
    rated = defaultdict(set)
    for row in rows:
        rated[row["text_id"]].add(row["part"])
    for key, numbers in rated.items():
        if gaps := set(range(1, max(numbers))) - numbers:
            parts = dataset.study.corpus.texts.get(key=key).parts
            yield from ({"text_id": key, "part": number, "text": part_text(parts[number - 1])} for number in gaps)
