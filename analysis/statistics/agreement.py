"""How well annotators agree on one question. The frame holds the texts with several annotators."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.contents import Agreement, ChangeAgreement, Estimate, Grouped
from analysis.frame import Question
from analysis.statistics import pooled
from analysis.statistics.alpha import alpha
from analysis.statistics.description import CONFIDENCES, nearest
from analysis.statistics.estimates import estimate, with_significance
from analysis.statistics.resampling import Resampler
from analysis.statistics.tally import Tally, tally


def of_question(frame: pd.DataFrame, question: Question, resampler: Resampler) -> Agreement:
    answers, values = frames.codes(frame, question)
    met = tally(frame, answers)
    metric = question.metrics[0]
    alphas = {name: alpha(met, values, name, resampler)[0] for name in question.metrics}

    def closeness(entries: Tally) -> list[Estimate]:
        if question.is_rating:
            gaps = abs(values[entries.a] - values[entries.b])
            return pooled.mean_over_pairs(entries, gaps, resampler)
        return pooled.mean_over_pairs(entries, entries.a == entries.b, resampler)

    def grouped(group_of_row: np.ndarray, names: Sequence[str]) -> Grouped:
        if not names:
            return {}
        entries = met.by(group_of_row, len(names))
        by_alpha, by_closeness = alpha(entries, values, metric, resampler), closeness(entries)
        key = "mean_difference" if question.is_rating else "same_answer"
        return {
            name: {"alpha": by_alpha[place], key: by_closeness[place]}
            for place, name in enumerate(names)
        }

    found: Agreement = {
        "alpha": alphas[metric]["value"],
        "metric": metric,
        "alphas": alphas,
        "by_part": grouped(*frames.part_groups(frame)),
        "by_confidence": grouped(_lowest_confidence(frame), list(map(str, CONFIDENCES))),
        "change": _on_change(frame, question, resampler),
    }
    if question.is_rating:
        found["mean_difference"] = closeness(met)[0]
    else:
        found["same_answer"] = closeness(met)[0]
        found["fleiss_kappa"] = pooled.fleiss_kappa(met, len(values), resampler)
        found["f1"] = pooled.f1(met, values, question.classes, resampler)
        found["confusion"], found["unmatched"] = pooled.confusion(met, values)
        found["confidence_correlation"] = _against_confidence(frame, met)
    return found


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


def _lowest_confidence(frame: pd.DataFrame) -> np.ndarray:
    """For each row, of anyone on its unit. It is -1 where nobody gave one."""
    lowest = frame.groupby("_unit")["confidence"].transform("min").fillna(-1)
    return nearest(lowest.to_numpy()).astype(int)


def _against_confidence(frame: pd.DataFrame, met: Tally) -> Estimate:
    """Spearman's rho, over texts, between mean confidence and the share of matching answers."""
    pairs = pd.DataFrame({"same": met.pairs * (met.a == met.b), "all": met.pairs})
    sums = pairs.groupby(met.text).sum()
    opinions = frame.drop_duplicates(["_text", "_annotator"])
    confidence = opinions.groupby("_text")["confidence"].mean()
    texts = pd.DataFrame({"same": sums["same"] / sums["all"], "confidence": confidence}).dropna()
    if len(texts) < 3 or texts.nunique().min() < 2:
        reason = "it needs three texts that differ in confidence and in agreement"
        return with_significance(estimate(None, len(texts), "texts", reason))
    rho = texts.corr(method="spearman").iloc[0, 1]
    return with_significance(estimate(rho, len(texts), "texts"))
