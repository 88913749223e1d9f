"""Figures in the form that the report holds them."""

import numpy as np
from scipy import special

from analysis.contents import Estimate, Summary

LEVEL = 0.95


def estimate(
    value: float | None,
    n: float,
    unit: str,
    reason: str | None = None,
    interval: tuple[float, float] | None = None,
) -> Estimate:
    low, high = interval or (None, None)
    return {
        "value": number(value),
        "low": number(low),
        "high": number(high),
        "n": int(n),
        "unit": unit,
        "reason": reason,
    }


def summary(values: np.ndarray) -> Summary:
    """The mean and the sample standard deviation of the values that are present."""
    values = values[~np.isnan(values)].astype(float)
    n = len(values)
    if n == 0:
        return {"mean": None, "sd": None, "n": n, "reason": "there are no answers"}
    mean = number(values.mean())
    if n == 1:
        return {"mean": mean, "sd": None, "n": n, "reason": "no deviation from one answer"}
    return {"mean": mean, "sd": number(values.std(ddof=1)), "n": n, "reason": None}


def number(value: float | None) -> float | None:
    """JSON has no NaN, and knows none of numpy's types."""
    return float(value) if value is not None and np.isfinite(value) else None


def with_significance(correlation: Estimate) -> Estimate:
    """Adds the two-sided p of its t test, as in scipy.stats, which is slow to import."""
    r, n = correlation["value"], correlation["n"]
    if r is None or n < 3:
        return correlation | {"p": None}
    return correlation | {"p": number(special.betainc(n / 2 - 1, 0.5, max(1 - r * r, 0)))}
