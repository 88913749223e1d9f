"""Intervals for a difference between two arms, from leaving out one cluster at a time and Welch's t.

Unlike resampling, this keeps its error rate with the handful of annotators that a pilot has.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

from analysis.contents import Estimate
from analysis.statistics.estimates import LEVEL, estimate


@dataclass(frozen=True)
class Spread:
    """`shifts` has an entry per cluster, and their squares add up to a figure's variance."""

    shifts: pd.Series
    freedom: int

    @property
    def variance(self) -> float:
        return float((self.shifts**2).sum())


@dataclass(frozen=True)
class Figure:
    """One arm's figure, why it might be undefined, and its spread over each kind of cluster."""

    value: float
    n: int
    reason: str
    spreads: dict[str, Spread] = field(default_factory=dict)


def spread(left_out: pd.Series) -> Spread:
    """`left_out` holds the figure as it is without each cluster."""
    clusters = len(left_out)
    return Spread((left_out - left_out.mean()) * np.sqrt(1 - 1 / max(clusters, 1)), clusters - 1)


def difference(first: Figure, second: Figure, unit: str) -> Estimate:
    """The first minus the second. Of the intervals that the kinds of cluster give, the widest counts."""
    value, n = first.value - second.value, first.n + second.n
    if not np.isfinite(value):
        return estimate(
            None, n, unit, second.reason if np.isfinite(first.value) else first.reason
        ) | {"p": None}
    tests = []
    for clusters, one in first.spreads.items():
        other = second.spreads[clusters]
        if any(arm.freedom < 1 or arm.shifts.isna().any() for arm in (one, other)):
            return estimate(value, n, unit, f"no interval from so few {clusters}") | {"p": None}
        # Someone who came back in another round may be in both arms, and their two shifts then partly cancel.
        error = np.sqrt((one.shifts.sub(other.shifts, fill_value=0) ** 2).sum())
        if error > 1e-12:
            parts = one.variance**2 / one.freedom + other.variance**2 / other.freedom
            tests.append((error, (one.variance + other.variance) ** 2 / parts))
    if not tests:
        return estimate(value, n, unit, "no interval, as the annotators do not vary") | {"p": None}
    margin = max(special.stdtrit(freedom, (1 + LEVEL) / 2) * error for error, freedom in tests)
    p = max(2 * special.stdtr(freedom, -abs(value) / error) for error, freedom in tests)
    return estimate(value, n, unit, None, (value - margin, value + margin)) | {"p": float(p)}
