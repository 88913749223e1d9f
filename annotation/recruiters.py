"""What the rules ask about where a study's annotators come from.

The package `recruiting` has the answers, in one class for each way, and `settings.RECRUITERS`
names them.
"""

import re
from abc import ABC, abstractmethod
from functools import cache
from typing import TYPE_CHECKING, ClassVar

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.module_loading import import_string

from annotation.protocols.schema import Protocol

if TYPE_CHECKING:
    from annotation.models import Assignment, Round


class Recruiter(ABC):
    # Who is this?

    # What researchers call an annotator's outside ID.
    id_name: ClassVar[str]
    # Whether an outside ID means the same person in every study.
    has_global_ids: ClassVar[bool] = False
    # A form that gives such an ID away, wherever it stands.
    id_pattern: ClassVar[re.Pattern[str] | None] = None

    def id_in(self, name: str) -> str:
        """The outside ID that a name plainly is, in whatever case or form, or else nothing."""
        return ""

    # May they sit?

    @abstractmethod
    def enter(self, request: HttpRequest, round: "Round") -> HttpResponse:
        """Answer a visit to the round's entry link. Raises NoSeat."""

    @abstractmethod
    def lease_minutes(self, minutes: int) -> float:
        """How long a batch of this estimate is held, unless the protocol says."""

    # What do they see?

    # The folder of this way's templates, which extend ours: welcome.html, withdraw.html and
    # end.html for annotators, and round.html for researchers.
    pages: ClassVar[str]

    # What does it cost?

    @property
    def fee(self) -> float:
        """The share that comes on top of rewards."""
        return 0

    def with_fee(self, amount: int) -> int:
        return round(amount * (1 + self.fee))

    def status_spends(self, round: "Round") -> bool:
        """Whether opening, pausing and closing the round start and stop spending."""
        return False

    def finishing_times(self, finishers: QuerySet["Assignment"]) -> dict[int, float]:
        """The seconds by which pay is judged, for each assignment that has any."""
        return {pk: seconds for pk, seconds in finishers.values_list("pk", "duration") if seconds}


@cache
def all_recruiters() -> dict[str, Recruiter]:
    return {name: import_string(path)() for name, path in settings.RECRUITERS.items()}


def recruiter_of(protocol: Protocol) -> Recruiter:
    return all_recruiters()[protocol.recruiting]
