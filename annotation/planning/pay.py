"""Time and money. Sums are whole pence or cents."""

import math
from typing import NamedTuple

from annotation.protocols.schema import Protocol
from annotation.recruiters import recruiter_of

SYMBOLS = {"GBP": "£", "USD": "$"}
SECONDS_PER_PERSONAL_QUESTION = 10


class Terms(NamedTuple):
    """What a round offers, under the names of its fields."""

    minutes: int
    reward: int
    lease_minutes: float


def terms_for(protocol: Protocol, work: int) -> Terms:
    """For a round whose largest batch has this many units of work."""
    minutes = estimate_minutes(protocol, work)
    recruiter = recruiter_of(protocol)
    reward = reward_for(minutes, protocol.pay.hourly_rate) if recruiter.pays else 0
    lease_minutes = protocol.lease_minutes or recruiter.lease_minutes(minutes)
    return Terms(minutes, reward, lease_minutes)


def estimate_minutes(protocol: Protocol, work: int) -> int:
    """For a batch with this many units of work. At the default pace, 24 take 20 minutes."""
    work += len(protocol.practice) + protocol.gold_parts
    usual_seconds = work * protocol.pay.seconds_per_part
    fewest_seconds = protocol.reading_seconds + 120
    personal_seconds = len(protocol.questionnaire) * SECONDS_PER_PERSONAL_QUESTION
    return math.ceil((max(usual_seconds, fewest_seconds) + personal_seconds) / 60)


def reward_for(minutes: float, hourly_rate: float) -> int:
    # Rounded first, so that a float's last digit never adds a penny.
    return math.ceil(round(minutes * hourly_rate * 100 / 60, 6))


def money(amount: float, currency: str) -> str:
    return f"{SYMBOLS[currency]}{amount / 100:,.2f}"
