"""The frozen datasets that runs train on."""

from typing import TYPE_CHECKING, Any

from annotation.datasets import content, freezing
from annotation.datasets.models import Dataset
from annotation.exports.selection import included
from annotation.models import Answer, Assignment, Study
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

    return prepare(content.rows(dataset), dataset.protocol.codebook(), settings)
