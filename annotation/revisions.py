"""Noticing that a study's answers changed in bulk while they were being read.

A long reading is many short queries. Annotators only add whole assignments to what counts, but an
import, an erasure or a new name could show in its later part alone.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from django.db.models import F, QuerySet

from annotation.models import Study
from partwise.errors import Refused
from partwise.prepared import prepared

T = TypeVar("T")
Revision = list[tuple[int]]


class Revised(Refused):
    def __init__(self) -> None:
        super().__init__(
            "An import, an erasure or an invitation changed the study's answers while they were "
            "being read. Try again."
        )


def revise(study_id: int) -> None:
    """Call it in the transaction that makes the change."""
    Study.objects.filter(pk=study_id).update(revision=F("revision") + 1)


@prepared
def revision_of(study_id: int) -> QuerySet[Study, tuple[int]]:
    return Study.objects.filter(pk=study_id).values_list("revision")


def check_unrevised(study_id: int, revision: Revision) -> None:
    if revision_of(study_id) != revision:
        raise Revised


def of_one_revision(study_id: int, chunks: Iterable[T]) -> Iterator[T]:
    """`chunks` must not have made a query yet."""
    revision = revision_of(study_id)
    for chunk in chunks:
        check_unrevised(study_id, revision)
        yield chunk
    check_unrevised(study_id, revision)
