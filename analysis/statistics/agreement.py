"""Everything about how well annotators agree on one question. The frame holds the texts with several annotators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis import frame as frames
from analysis.frame import Question
from analysis.statistics import pairs, pooled
from analysis.statistics.alpha import alpha
from analysis.statistics.description import nearest
from analysis.statistics.resampling import Estimate, Resampler, estimate
from analysis.statistics.tally import Tally, tally

# The first of each is the question's headline figure.
METRICS = {
    "single": ["nominal"],
    "multiple": ["masi", "jaccard", "nominal"],
    "scale": ["ordinal", "interval", "nominal"],
}
CONFIDENCES = [str(level) for level in range(5)]


def of_question(frame: pd.DataFrame, question: Question, resampler: Resampler) -> dict[str, Any]:
    answers, values = frames.codes(frame, question)
    met = tally(frame, answers)
    metric = METRICS[question.type][0]
    alphas = {name: alpha(met, values, name, resampler)[0] for name in METRICS[question.type]}
    closeness = "mean_difference" if question.is_scale else "same_answer"

    def close(entries: Tally) -> list[Estimate]:
        scores = abs(values[entries.a] - values[entries.b]) if question.is_scale else entries.a == entries.b
        return pooled.mean_over_pairs(entries, scores, resampler)

    def grouped(group_of_row: np.ndarray, names: Sequence[str]) -> dict[str, dict[str, Estimate]]:
        entries = met.by(group_of_row, len(names))
        figures = zip(names, alpha(entries, values, metric, resampler), close(entries), strict=True)
        return {name: {"alpha": first, closeness: second} for name, first, second in figures}

    parts, part_names = frames.part_groups(frame)
    found = {
        "alpha": alphas[metric]["value"],
        "metric": metric,
        "alphas": alphas,
        closeness: close(met)[0],
        "by_part": grouped(parts, part_names) if part_names else {},
        "by_confidence": grouped(_lowest_confidence(frame), CONFIDENCES),
        "change": _on_change(frame, question, resampler),
    }
    if question.is_scale:
        return found
    scores = pooled.f1(met, values, resampler)
    return found | {
        "fleiss_kappa": pooled.fleiss_kappa(met, len(values), resampler),
        "f1": scores | {"classes": dict(zip(question.classes, scores["classes"], strict=True))},
        **pooled.confusion(met, values),
        "confidence_correlation": _against_confidence(frame, met),
    }


def of_pairs(frame: pd.DataFrame, questions: Sequence[Question], resampler: Resampler) -> dict[str, Any]:
    found = pairs.find(frame)
    scales = [question for question in questions if question.is_scale]
    # On a common range, so that scales of different lengths can be pooled.
    lows, highs = np.array([q.min for q in scales]), np.array([q.max for q in scales])
    ratings = (frame[[q.key for q in scales]].to_numpy(dtype=float) - lows) / (highs - lows)
    kappas = {
        q.key: pairs.cohen_kappa(found, frames.codes(frame, q)[0], resampler) for q in questions if not q.is_scale
    }
    each = {q.key: pairs.pearson(found, ratings[:, [place]], resampler) for place, q in enumerate(scales)}
    overall = pairs.pearson(found, ratings, resampler)
    listed = [
        {
            "annotators": list(names),
            "cohen_kappa": {key: figures[place] for key, figures in kappas.items()},
            "pearson": {key: figures[place] for key, figures in each.items()},
            "pearson_overall": overall[place] if scales else None,
        }
        for place, names in enumerate(found.names)
    ]
    return {"total": found.total, "listed": listed}


def _on_change(frame: pd.DataFrame, question: Question, resampler: Resampler) -> dict[str, Estimate]:
    """Whether annotators change their answer at the same parts, whatever they change it to."""
    met = tally(frame, frames.changes(frame, question))
    is_change = np.array([[False], [True]])
    return {
        "alpha": alpha(met, is_change, "nominal", resampler)[0],
        "f1": pooled.f1(met, is_change, resampler, undefined="nobody changed their answer")["classes"][0],
    }


def _lowest_confidence(frame: pd.DataFrame) -> np.ndarray:
    lowest = frame.groupby("_unit")["confidence"].transform("min").fillna(-1)
    return nearest(lowest.to_numpy()).astype(int)


def _against_confidence(frame: pd.DataFrame, met: Tally) -> Estimate:
    """Spearman's rho, over texts, between mean confidence and the share of matching answers."""
    sums = pd.DataFrame({"same": met.pairs * (met.a == met.b), "all": met.pairs}).groupby(met.text).sum()
    confidence = frame.drop_duplicates(["_text", "_annotator"]).groupby("_text")["confidence"].mean()
    texts = pd.DataFrame({"same": sums["same"] / sums["all"], "confidence": confidence}).dropna()
    if len(texts) < 3 or texts.nunique().min() < 2:
        reason = "it needs three texts that differ in confidence and in agreement"
        return estimate(None, len(texts), "texts", reason) | {"p": None}
    rho = texts.corr(method="spearman").iloc[0, 1]
    return estimate(rho, len(texts), "texts", None) | {"p": pairs.significance(rho, len(texts))}
