"""What a round's study on Prolific must say, whether it is typed in by hand or sent as a draft."""

import math
from typing import Any, NamedTuple

from django.conf import settings

from annotation.models import Round
from annotation.planning import pay
from recruiting.prolific.recruiter import PROLIFIC
from recruiting.prolific.study.description import as_description

# Prolific replaces these, so they must reach it letter for letter.
PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
LONGEST_MINUTES = 24 * 60 - 1


class Ending(NamedTuple):
    """A way to leave the study, which has a completion code of its own."""

    name: str
    code_type: str
    # If there is one, the code asks the participant to return their submission.
    return_reason: str = ""

    @property
    def action_words(self) -> str:
        return "Request a return" if self.return_reason else "Manually review"

    @property
    def action(self) -> dict[str, str]:
        """A code proves nothing, since everyone gets the same. So none approves automatically."""
        if self.return_reason:
            return {"action": "REQUEST_RETURN", "return_reason": self.return_reason}
        return {"action": "MANUALLY_REVIEW"}


ENDINGS = {
    "done": Ending("Finished", "COMPLETED"),
    "no_consent": Ending(
        "No consent, or withdrew", "NO_CONSENT", "You did not consent, or withdrew from the study."
    ),
    "no_seat": Ending(
        "No seat left", "OTHER", "No place was left for you. We are sorry for the wasted trip."
    ),
    "failed_practice": Ending(
        "Failed the practice", "OTHER", "Your practice answers did not match what the study needs."
    ),
}


class Code(NamedTuple):
    outcome: str
    name: str
    code: str
    action: str


class Terms(NamedTuple):
    url: str
    places: int
    minutes: int
    time_limit: int
    reward: int
    currency: str
    codes: list[Code]
    content_warnings: tuple[str, ...]
    content_warning_details: str
    submissions_each: int

    @property
    def hourly(self) -> float:
        return self.reward * 60 / self.minutes

    @property
    def below_minimum(self) -> bool:
        lowest_rate = settings.PROLIFIC_MINIMUM_RATES[self.currency]
        return self.reward < pay.reward_for(self.minutes, lowest_rate)

    @property
    def estimated_cost(self) -> int:
        return PROLIFIC.with_fee(self.places * self.reward)


def terms_of(round: Round, places: int | None = None) -> Terms:
    """The terms as the round has them now. By default there is a place for every seat."""
    return Terms(
        url=f"{round.entry_url}?{PARAMETERS}",
        places=round.seats.count() if places is None else places,
        minutes=round.minutes,
        time_limit=time_limit(round, round.minutes),
        reward=round.reward,
        currency=round.protocol.pay.currency,
        codes=[
            Code(outcome, ending.name, round.codes[outcome], ending.action_words)
            for outcome, ending in ENDINGS.items()
        ],
        content_warnings=round.protocol.content_warnings,
        content_warning_details=round.protocol.content_warning_details,
        submissions_each=round.protocol.batches_per_person or 1,
    )


def time_limit(round: Round, minutes: int) -> int:
    """The round's lease, within what Prolific allows for this estimate."""
    limit = max(math.ceil(round.lease_minutes), PROLIFIC.lease_minutes(minutes))
    return min(limit, LONGEST_MINUTES)


def default_rate(round: Round) -> float:
    terms = round.protocol.pay
    return max(terms.hourly_rate, settings.PROLIFIC_MINIMUM_RATES[terms.currency])


def as_study(round: Round, terms: Terms) -> dict[str, Any]:
    protocol = round.protocol
    welcome = PROLIFIC.welcome(protocol, terms.minutes, pay.money(terms.reward, terms.currency))
    study = {
        "name": protocol.title,
        "description": as_description(welcome),
        "external_study_url": terms.url,
        "prolific_id_option": "url_parameters",
        "total_available_places": terms.places,
        "estimated_completion_time": terms.minutes,
        "maximum_allowed_time": terms.time_limit,
        "reward": terms.reward,
        "study_labels": ["annotation"],
        "completion_codes": [
            {
                "code": round.codes[outcome],
                "code_type": ending.code_type,
                "actions": [ending.action],
            }
            for outcome, ending in ENDINGS.items()
        ],
    }
    if terms.submissions_each > 1:
        study["submissions_config"] = {"max_submissions_per_participant": terms.submissions_each}
    if terms.content_warnings:
        study["content_warnings"] = list(terms.content_warnings)
        study["content_warning_details"] = terms.content_warning_details
    return study
