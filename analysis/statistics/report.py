"""All statistics of a set of answers, as data that JSON can hold."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from analysis.frame import Question
from analysis.statistics import agreement, description, prefill
from analysis.statistics.resampling import Resampler
from analysis.statistics.spans import span_agreement
from analysis.statistics.tally import compared


def compute(
    frame: pd.DataFrame,
    questions: Sequence[Question],
    *,
    resamples: int = 1000,
    seed: int = 0,
    with_spans: bool = True,
    progress: Callable[[float, str], object] = lambda share, step: None,
) -> dict[str, Any]:
    """`progress` hears what share of the work is done, and what comes next."""
    choices, scales = [q for q in questions if not q.is_scale], [q for q in questions if q.is_scale]
    steps = len(questions) + 4
    progress(0, "Counting labels")
    labels = {question.key: description.labels(frame, question) for question in choices}
    report = {
        "sample": description.sample(frame),
        "questions": [{"key": q.key, "type": q.type, "label": q.label} | _range(q) for q in questions],
        "label_counts": {key: found["counts"] for key, found in labels.items()},
        "lengths": description.lengths(frame),
        "confidence": description.confidence(frame),
        "labels": labels,
        "scales": {question.key: description.scale(frame, question) for question in scales},
        "profiles": {question.key: description.profiles(frame, question, scales) for question in choices},
    }

    shared = compared(frame)
    resampler = Resampler(shared["_text"].to_numpy(), resamples, seed)
    by_question = {}
    for done, question in enumerate(questions, 1):
        progress(done / steps, f"Agreement on {question.key}")
        by_question[question.key] = agreement.of_question(shared, question, resampler)
    progress((steps - 3) / steps, "Pairs of annotators")
    report |= {"agreement": by_question, "pairs": agreement.of_pairs(shared, questions, resampler)}
    progress((steps - 1) / steps, "Spans and pre-filling")
    spans = span_agreement(shared, resampler) if with_spans else None
    return report | {
        "spans": spans,
        "prefill": prefill.experiment(frame, questions),
        "prefill_not_randomised": prefill.not_randomised(frame),
    }


def _range(question: Question) -> dict[str, Any]:
    return {"min": question.min, "max": question.max} if question.is_scale else {"classes": question.classes}
