"""Time and money. Sums are whole pence or cents."""

import math
from typing import NamedTuple

from django.conf import settings

from annotation.protocols.schema import Protocol

SYMBOLS = {"GBP": "£", "USD": "$"}


class Terms(NamedTuple):
    """What a round offers, under the names of its fields."""

    minutes: int
    reward: int
    lease_minutes: float


def terms_for(protocol: Protocol, work: int) -> Terms:
    """For a round whose largest batch has this many units of work."""
    minutes = estimate_minutes(protocol, work)
    reward = reward_for(minutes, protocol.pay.hourly_rate)
    return Terms(minutes, reward, protocol.lease_minutes or time_limit(minutes))


def estimate_minutes(protocol: Protocol, work: int) -> int:
    """For a batch with this many units of work. At the default pace, 24 parts take 20 minutes."""
    work += len(protocol.practice) + protocol.gold_parts
    return math.ceil(max(work * protocol.pay.seconds_per_part, protocol.reading_seconds + 120) / 60)


def reward_for(minutes: float, hourly_rate: float) -> int:
    return math.ceil(round(minutes * hourly_rate * 100 / 60, 6))


def time_limit(minutes: float) -> int:
    """The shortest time limit that Prolific allows for an estimate."""
    return math.ceil(2 + 2 * minutes + 2 * math.sqrt(minutes))


def with_fee(amount: int) -> int:
    return round(amount * (1 + settings.PROLIFIC_FEE))


def money(amount: float, currency: str) -> str:
    return f"{SYMBOLS[currency]}{amount / 100:,.2f}"
