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
from django.utils import translation
from django.utils.module_loading import import_string

from annotation.protocols import markdown
from annotation.protocols.schema import Protocol

if TYPE_CHECKING:
    from annotation.models import Annotator, Assignment, Round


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

    # Whether the same few people, known by name, come back for batch after batch. They then have no
    # limit, get the instructions once in the study, and renew their lease by coming back.
    has_regulars: ClassVar[bool] = False

    @abstractmethod
    def enter(self, request: HttpRequest, round: "Round") -> HttpResponse:
        """Answer a visit to the round's entry link. Raises NoSeat."""

    @abstractmethod
    def lease_minutes(self, minutes: int) -> float:
        """How long a batch of this estimate is held, unless the protocol says."""

    def further_rounds(self, ended: "Assignment") -> list["Round"]:
        """Where someone may go on from this batch's last page, without the entry link."""
        return []

    def reachable(self, annotators: QuerySet["Annotator"]) -> QuerySet["Annotator"]:
        """Those of them who have a way in, and so can be invited back."""
        return annotators

    def invites_by_id(self, round: "Round") -> bool:
        """Whether researchers need people's outside IDs to invite them back."""
        return False

    @abstractmethod
    def how_to_invite(self, round: "Round") -> str:
        """How those who are invited back come to know of it, in a sentence or two."""

    # What do they see?

    # The folder of this way's templates, which extend ours: welcome.html, withdraw.html and
    # end.html for annotators, and round.html for researchers.
    pages: ClassVar[str]
    # What {terms} and {privacy} stand for in a welcome, in Markdown and not yet translated.
    terms: ClassVar[str]
    privacy: ClassVar[str]

    def welcome(self, protocol: Protocol, minutes: int, reward: str) -> str:
        with translation.override(protocol.language):
            terms, privacy = translation.gettext(self.terms), translation.gettext(self.privacy)
        words = markdown.fill(protocol.wording.welcome, terms=terms, privacy=privacy)
        return markdown.fill(words, minutes=minutes, reward=reward)

    @abstractmethod
    def how_to_recruit(self, round: "Round") -> str:
        """What a researcher needs to know besides the entry link, in a sentence or two."""

    # The name of the URL of a study's page about its people, and its tab's title, if it has one.
    tab: ClassVar[tuple[str, str] | None] = None

    # What does it cost?

    pays: ClassVar[bool] = False

    @property
    def fee(self) -> float:
        """The share that comes on top of rewards."""
        return 0

    def minimum_rate(self, currency: str) -> float:
        """The lowest hourly pay that is allowed, or 0."""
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
