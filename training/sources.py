"""The frozen datasets that runs train on."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from annotation.models import Answer, Study
from annotation.review.standing import included
from annotation.work.spans import is_same_person
from corpora.parts import part_text
from partwise.errors import Refused
from results.datasets import content, freezing
from results.datasets.models import Dataset
from results.exports.choices import Export
from training.engine.settings import Settings

if TYPE_CHECKING:
    from training.engine.examples import Data


def freeze(study: Study, user: Any, check: Callable[[Dataset], object] = lambda dataset: None) -> Dataset:
    """The adjudicated progressions if they settle every answer that counts, and otherwise those answers."""
    return freezing.freeze(study, user, labels="adjudicated" if is_settled(study) else "raw", check=check)


def is_settled(study: Study) -> bool:
    fields = ("text", "part", "experiencer")
    adjudicated = Answer.objects.filter(assignment__in=Export(study, labels="adjudicated").assignments)
    settled = defaultdict(list)
    for text, part, experiencer in adjudicated.values_list(*fields):
        settled[text, part].append(experiencer)
    if not settled:
        return False
    raw = Answer.objects.filter(assignment__in=included(study))
    for text, part, experiencer in raw.values_list(*fields).distinct():
        # An adjudicator keeps one of the spans that annotators marked for the same person.
        if not any(is_same_person(experiencer, other) for other in settled[text, part]):
            return False
    return True


def find_dataset(study: Study, pk: int | None) -> Dataset | None:
    dataset = study.datasets.filter(pk=pk).first() if pk is not None else None
    if pk is not None and dataset is None:
        raise Refused(f"The study {study} has no dataset {pk}.")
    return dataset


def examples_from(dataset: Dataset, settings: Settings) -> "Data":
    from training.engine.examples import prepare

    rows = list(content.rows(dataset))
    data = prepare([*rows, *_unanswered_parts(dataset, rows)], dataset.protocol.codebook(), settings)
    # An adjudicated row does not say whether it settles simulated answers.
    return replace(data, simulated=dataset.simulated)


def _unanswered_parts(dataset: Dataset, rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A part may have no row that counts, but it still belongs to the text so far."""
    rated = defaultdict(set)
    for row in rows:
        if row["status"] == "finished":
            rated[row["text_id"]].add(row["part"])
    for key, numbers in rated.items():
        if gaps := set(range(1, max(numbers))) - numbers:
            parts = dataset.study.corpus.texts.get(key=key).parts
            yield from ({"text_id": key, "part": number, "text": part_text(parts[number - 1])} for number in gaps)
