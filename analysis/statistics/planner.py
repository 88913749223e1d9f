"""From a pilot: how reliable the labels of more annotators would be, and how many texts to pair.

Reliability here is what the pilot's alpha is for one annotator: the agreement, beyond chance,
between the labels of two separate groups of that size.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis import frame as frames
from analysis.contents import Agreement, Estimate, Forecast
from analysis.frame import Question
from analysis.statistics import majorities
from analysis.statistics.agreement import headline
from analysis.statistics.alpha import NO_VARIATION
from analysis.statistics.estimates import LEVEL, estimate
from analysis.statistics.grouping import sum_by
from analysis.statistics.resampling import FEWEST_TEXTS, Resampler, estimates, terms_of
from analysis.statistics.tally import with_partners

ANNOTATORS = np.arange(1, 11)
WIDTHS = (0.2, 0.1, 0.05)


def forecasts(
    frame: pd.DataFrame,
    questions: Sequence[Question],
    agreement: Mapping[str, Agreement],
    resampler: Resampler,
    width: float,
    seed: int,
) -> dict[str, Forecast]:
    """The frame holds the texts with several annotators. `width` joins the usual WIDTHS."""
    widths = sorted({width, *WIDTHS}, reverse=True)
    paired = _two_to_a_text(frame, seed)
    found: dict[str, Forecast] = {}
    for question in questions:
        own = agreement[question.key]
        alpha = own["alphas"][own["metric"]]
        if len(paired) < len(frame):
            alpha = headline(paired, question, resampler)
        if question.is_rating:
            of_mean = of_labels = _carried_over(own["icc"]["forms"]["1,1"], stepped_up)
        else:
            of_mean, of_labels = _of_choice(frame, question, resampler, seed)
        found[question.key] = {
            "reliability": of_labels,
            "reliability_of_mean": of_mean,
            "paired_texts": {f"{each:g}": texts_for(alpha, each) for each in widths},
        }
    return found


def stepped_up(single: float) -> np.ndarray:
    """The reliability of a mean over annotators, after Spearman and Brown."""
    # Less than chance is sampling error, which the formula would blow up.
    single = max(single, 0)
    return ANNOTATORS * single / (1 + (ANNOTATORS - 1) * single)


def texts_for(alpha: Estimate, width: float) -> int | None:
    """An interval narrows with the square root of the number of texts."""
    low, high, texts = alpha["low"], alpha["high"], alpha["texts"]
    if low is None or high is None:
        return None
    # The pilot's interval was widened for its few texts, which a larger study's will not be.
    level = (1 + LEVEL) / 2
    deviation = (high - low) / 2 * math.sqrt(texts) / special.stdtrit(texts - 1, level)
    z = special.ndtri(level)
    # The last term allows for t in place of z (Guenther 1981).
    return max(math.ceil((2 * z * deviation / width) ** 2 + z**2 / 2), FEWEST_TEXTS)


def _of_choice(
    frame: pd.DataFrame, question: Question, resampler: Resampler, seed: int
) -> tuple[dict[str, Estimate], dict[str, Estimate]]:
    """The reliability of the labels' shares among the annotators, and of the majority's label."""
    chosen, answered = frames.chosen(frame, question)
    units = frames.units(frame, question.unit)
    rows = with_partners(np.flatnonzero(answered), units)
    _, first, unit, raters = np.unique(
        units[rows], return_index=True, return_inverse=True, return_counts=True
    )
    # A cell is a label on a unit where someone chose it.
    cells = (sum_by(unit, len(raters)) @ sparse.csr_array(chosen[rows])).tocoo()
    votes, voters, label = cells.data, raters[cells.row], cells.col
    differing = votes * (voters - votes) / (voters - 1)
    size, text = len(question.classes), frame["_text"].to_numpy()[rows[first]]

    def statistic(sums: np.ndarray) -> np.ndarray:
        """Alpha on whether an answer holds a label: pooled over the labels, and then for each."""
        given, observed, n = sums[:size], sums[size:-1], sums[-1]
        expected = given * (n - given) / (n - 1)
        return 1 - np.vstack([observed.sum(axis=0) / expected.sum(axis=0), observed / expected])

    terms = terms_of(text[cells.row], label, size, [votes, differing])
    terms.append((text, np.full(len(text), 2 * size), raters))
    draws = resampler.draws(terms, 2 * size + 1, statistic)
    n, texts = np.array([len(raters)]), np.array([len(np.unique(text))])
    [pooled] = estimates(draws[:1], n, texts, question.unit, NO_VARIATION)

    def of_majority(alpha: float) -> np.ndarray:
        shares = np.bincount(label, votes, size) / len(rows)
        if not question.is_multiple:
            return majorities.of_one(shares, alpha, ANNOTATORS, seed)
        # At the ends of the interval, all labels move by as much as the pooled figure.
        by_label = draws[1:, 0] + alpha - draws[0, 0]
        varies = np.isfinite(by_label)
        return majorities.of_several(shares[varies], by_label[varies], ANNOTATORS)

    return _carried_over(pooled, stepped_up), _carried_over(pooled, of_majority)


def _carried_over(single: Estimate, curve: Callable[[float], np.ndarray]) -> dict[str, Estimate]:
    """From one annotator's reliability and the ends of its interval to those of each number."""
    unknown = np.full(len(ANNOTATORS), np.nan)
    points = (single["value"], single["low"], single["high"])
    values, lows, highs = (unknown if point is None else curve(point) for point in points)
    found = {}
    for count, value, low, high in zip(ANNOTATORS, values, lows, highs, strict=True):
        # The error of simulating must not put a value outside its own interval.
        interval = (min(low, value), max(high, value))
        found[str(count)] = estimate(value, single["texts"], "texts", single["reason"], interval)
    return found


def _two_to_a_text(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    """As if the texts had been paired: the rows of two of each text's annotators, by lot."""
    opinions = frame[["_text", "_opinion"]].drop_duplicates()
    kept = opinions.sample(frac=1, random_state=seed).groupby("_text").head(2)
    if len(kept) == len(opinions):
        return frame
    return frame[frame["_opinion"].isin(kept["_opinion"])]
