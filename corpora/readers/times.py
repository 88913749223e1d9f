"""When a message was sent, in whichever way a program or a spreadsheet wrote it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from corpora.readers.fields import Json, number_of

DAY = 24 * 3600
_CLOCK = re.compile(
    r"""(?<![\d+:]) (\d{1,3}):(\d\d) (?::(\d\d(?:[.,]\d+)?))?
        (?:\s?([ap])\.?\s?m\b\.?)? (?:\ uhr)?""",
    re.VERBOSE | re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d\d")
_LIKE_A_TIME = re.compile(
    r"(?:\w{2,9},? ){0,3}(?:[\d./-]{6,10},?[ T]?)?\d\d?:\d\d.{0,22}|\d{1,4}[./-]\d\d?[./-]\d{2,4}",
)


def looks_like_time(value: Json) -> bool:
    return isinstance(value, str) and len(value) < 50 and bool(_LIKE_A_TIME.fullmatch(value))


def looks_like_stamp(value: Json) -> bool:
    """A time of these decades in seconds or milliseconds since 1970, or in a spreadsheet's days."""
    number = number_of(value) or 0
    return 1e9 < number < 2e9 or 1e12 < number < 2e12 or 40_000 < number < 50_000


def is_only_a_clock(value: Json) -> bool:
    return isinstance(value, str) and bool(_CLOCK.fullmatch(value))


def day_first_readings(values: Sequence[Json]) -> list[bool]:
    """Whether the day comes first in these dates. Both answers, if none of them tells."""
    readings = [False]
    for value in values:
        date = _DAY_AND_MONTH.match(value) if isinstance(value, str) else None
        if date and int(date[3]) > 12:
            return [False]
        if date and (int(date[1]) > 12 or date[2] == "."):
            return [True]
        if date:
            readings = [True, False]
    return readings


def seconds(value: Json, day_first: bool) -> float | None:
    """A number that grows with the time, or None if this is no time."""
    number = number_of(value)
    if number is not None or not isinstance(value, str) or len(value) > 80:
        return number
    with suppress(ValueError):
        return _since_1970(datetime.fromisoformat(value))
    clock = _CLOCK.search(value)
    if clock is None:
        return _midnight(value, day_first)
    # dateutil is slow, so it gets each day only once.
    day = f"{value[: clock.start()]}00:00:00{value[clock.end() :]}"
    midnight = 0.0 if day == "00:00:00" else _midnight(day, day_first)
    return None if midnight is None else midnight + _since_midnight(clock)


def _since_midnight(clock: re.Match[str]) -> float:
    hour, half = int(clock[1]), (clock[4] or "").lower()
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    return hour * 3600 + int(clock[2]) * 60 + float((clock[3] or "0").replace(",", "."))


@lru_cache(maxsize=4096)
def _midnight(day: str, day_first: bool) -> float | None:
    from dateutil import parser

    # With `dayfirst`, dateutil would also turn 2024/03/04 round.
    day_first = day_first and not day[:4].isdigit()
    try:
        moment = parser.parse(day, dayfirst=day_first, tzinfos=lambda name, offset: offset or 0)
        return _since_1970(moment)
    except (ValueError, ArithmeticError):
        return None


def _since_1970(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
