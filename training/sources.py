"""The frozen datasets that runs train on."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from django.contrib.auth.models import User

from annotation.models import Study
from partwise.errors import Refused
from partwise.progress import Progress, quietly
from results.adjudication.settling import is_settled
from results.datasets import content, freezing
from results.datasets.models import Dataset
from results.exports.choices import Export
from training.engine.families import Settings

if TYPE_CHECKING:
    from training.engine.examples import Data


def freeze(
    study: Study,
    user: User | None,
    check: Callable[[Dataset], object] = lambda dataset: None,
    progress: Progress = quietly,
    labels: str = "",
) -> Dataset:
    """By default the answers, or the adjudicated progressions if they settle all that counts."""
    if not labels:
        labels = "adjudicated" if is_settled(study) else "raw"
    return freezing.freeze(study, user, labels=labels, check=check, progress=progress)


def find_dataset(study: Study, pk: int | None) -> Dataset | None:
    if pk is None:
        return None
    dataset = study.datasets.filter(pk=pk).first()
    if dataset is None:
        raise Refused(f"The study {study} has no dataset {pk}.")
    return dataset


def examples_from(dataset: Dataset, settings: Settings) -> "Data":
    from training.engine.datasets import Frozen

    manifest = content.manifest(dataset)
    rows = content.rows(dataset)
    return Frozen(rows, dataset.protocol.codebook(), dataset.sha256, manifest).examples(settings)


def with_agreement(data: "Data", dataset: Dataset, settings: Settings) -> "Data":
    """Adjudicated or combined labels hide their annotators, so the study's answers stand in."""
    from training.engine.examples import pairs_for

    if dataset.labels == "raw":
        return data
    records = Export(dataset.study, labels="raw").build().records()
    return replace(data, pairs=pairs_for(data, records, dataset.protocol.codebook(), settings))
