"""How well annotators agree on one question. The frame holds the texts with several annotators."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.contents import Agreement, ChangeAgreement, Estimate, Grouped
from analysis.frame import Question
from analysis.question_types import Metric
from analysis.statistics import pooled
from analysis.statistics.alpha import alpha, interval_alpha
from analysis.statistics.description import CONFIDENCES, nearest
from analysis.statistics.estimates import estimate, with_significance
from analysis.statistics.intraclass import intraclass
from analysis.statistics.resampling import Resampler
from analysis.statistics.tally import Moments, Tally, moments, tally


def of_question(frame: pd.DataFrame, question: Question, resampler: Resampler) -> Agreement:
    answers, values = frames.codes(frame, question)
    metric = question.metrics[0]

    # Each is made only if it is needed: a slider's tally could have 500,000 entries for one part.
    @cache
    def met() -> Tally:
        return tally(frame, answers, question.unit)

    @cache
    def rated() -> Moments:
        return moments(frame, answers, values, question.unit)

    def alphas(name: Metric, groups: np.ndarray, size: int) -> list[Estimate]:
        if name == "interval":
            return interval_alpha(rated().by(groups, size), resampler)
        return alpha(met().by(groups, size), values, name, resampler)

    def closeness(groups: np.ndarray, size: int) -> list[Estimate]:
        if question.is_rating:
            units = rated().by(groups, size)
            return pooled.mean_over_pairs(units, units.gap, resampler)
        pairs = met().by(groups, size)
        return pooled.mean_over_pairs(pairs, pairs.a == pairs.b, resampler)

    def grouped(groups: np.ndarray, names: Sequence[str]) -> Grouped:
        if not names:
            return {}
        by_alpha, by_closeness = alphas(metric, groups, len(names)), closeness(groups, len(names))
        key = "mean_difference" if question.is_rating else "same_answer"
        return {
            name: {"alpha": by_alpha[place], key: by_closeness[place]}
            for place, name in enumerate(names)
        }

    together = np.zeros(len(frame), dtype=int)
    overall = {name: alphas(name, together, 1)[0] for name in question.metrics}
    found: Agreement = {
        "alpha": overall[metric]["value"],
        "metric": metric,
        "alphas": overall,
        "by_part": grouped(*frames.part_groups(frame, question)),
        "by_confidence": grouped(_lowest_confidence(frame, question), list(map(str, CONFIDENCES))),
        "change": _on_change(frame, question, resampler),
    }
    if question.is_rating:
        found["mean_difference"] = closeness(together, 1)[0]
        found["icc"] = intraclass(frame, question, rated(), resampler)
    else:
        found["same_answer"] = closeness(together, 1)[0]
        found["fleiss_kappa"] = pooled.fleiss_kappa(met(), len(values), resampler)
        found["f1"] = pooled.f1(met(), values, question.classes, resampler)
        found["confusion"], found["unmatched"] = pooled.confusion(met(), values)
        found["confidence_correlation"] = _against_confidence(frame, met())
    return found


def headline(frame: pd.DataFrame, question: Question, resampler: Resampler) -> Estimate:
    """The question's own alpha, and nothing else."""
    answers, values = frames.codes(frame, question)
    metric = question.metrics[0]
    if metric == "interval":
        return interval_alpha(moments(frame, answers, values, question.unit), resampler)[0]
    return alpha(tally(frame, answers, question.unit), values, metric, resampler)[0]


def _on_change(frame: pd.DataFrame, question: Question, resampler: Resampler) -> ChangeAgreement:
    """Whether annotators change their answer at the same parts, whatever they change it to."""
    met = tally(frame, frames.changes(frame, question))
    # As a choice with one class, which the answer 0 lacks and the answer 1 holds.
    members = np.array([[False], [True]])
    scores = pooled.f1(met, members, ["change"], resampler, "nobody changed their answer")
    return {
        "alpha": alpha(met, members, "nominal", resampler)[0],
        "f1": scores["classes"]["change"],
    }


def _lowest_confidence(frame: pd.DataFrame, question: Question) -> np.ndarray:
    """For each row, of anyone on its unit. It is -1 where nobody gave one."""
    by_unit = frame["confidence"].groupby(frames.units(frame, question.unit))
    lowest = by_unit.transform("min").fillna(-1)
    return nearest(lowest.to_numpy()).astype(int)


def _against_confidence(frame: pd.DataFrame, met: Tally) -> Estimate:
    """Spearman's rho, over texts, between mean confidence and the share of matching answers."""
    pairs = pd.DataFrame({"same": met.pairs * (met.a == met.b), "all": met.pairs})
    sums = pairs.groupby(met.text).sum()
    opinions = frame.drop_duplicates("_opinion")
    confidence = opinions.groupby("_text")["confidence"].mean()
    texts = pd.DataFrame({"same": sums["same"] / sums["all"], "confidence": confidence}).dropna()
    if len(texts) < 3 or texts.nunique().min() < 2:
        reason = "it needs three texts that differ in confidence and in agreement"
        return with_significance(estimate(None, len(texts), "texts", reason))
    rho = texts.corr(method="spearman").iloc[0, 1]
    return with_significance(estimate(rho, len(texts), "texts"))
