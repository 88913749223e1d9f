"""All statistics of a set of answers, as data that JSON can hold."""

from collections.abc import Callable, Sequence

import pandas as pd

from analysis.contents import QuestionEntry, Statistics
from analysis.frame import Question
from analysis.statistics import agreement, description, experiments, pairs, planner, prefill, reveal
from analysis.statistics.resampling import Resampler
from analysis.statistics.spans import span_agreement
from analysis.statistics.tally import compared


def compute(
    frame: pd.DataFrame,
    questions: Sequence[Question],
    *,
    resamples: int = 1000,
    seed: int = 0,
    width: float = 0.1,
    with_spans: bool = True,
    with_experiments: bool = True,
    progress: Callable[[float, str], object] = lambda share, step: None,
) -> Statistics:
    """`width` is that of the interval which the planner aims for.

    `progress` hears what share of the work is done, and what comes next.
    """
    choices = [question for question in questions if not question.is_rating]
    scales = [question for question in questions if question.is_rating]
    # One for the labels and for each question, two for the pairs, and one for the rest.
    steps = len(questions) + 4

    progress(0, "Counting labels")
    labels = {choice.key: description.labels(frame, choice) for choice in choices}
    ratings = {scale.key: description.ratings(frame, scale) for scale in scales}
    profiles = {choice.key: description.profiles(frame, choice, scales) for choice in choices}

    shared = compared(frame)
    resampler = Resampler(shared["_text"].to_numpy(), resamples, seed)
    by_question = {}
    for done, question in enumerate(questions, 1):
        progress(done / steps, f"Agreement on {question.key}")
        by_question[question.key] = agreement.of_question(shared, question, resampler)
    progress((steps - 3) / steps, "Pairs of annotators")
    by_pair = pairs.of_pairs(shared, questions, resampler)

    progress((steps - 1) / steps, "Forecasts and experiments")
    in_arms = frame if with_experiments else frame[:0]
    return {
        "sample": description.sample(frame),
        "questions": [_entry(question) for question in questions],
        "label_counts": {key: found["counts"] for key, found in labels.items()},
        "lengths": description.lengths(frame),
        "opinions": description.opinions(frame),
        "median_seconds": description.median_seconds(frame),
        "confidence": description.confidence(frame),
        "labels": labels,
        "scales": ratings,
        "profiles": profiles,
        "agreement": by_question,
        "pairs": by_pair,
        "spans": span_agreement(shared, resampler) if with_spans else None,
        "planner": planner.forecasts(shared, questions, by_question, resampler, width, seed),
        "arms": experiments.answers_by_arm(frame),
        "compared_arms": experiments.answers_by_arm(shared),
        "prefill": prefill.experiment(in_arms, questions),
        "prefill_not_randomised": experiments.not_randomised(in_arms, "arm"),
        "reveal": reveal.experiment(in_arms, questions),
        "reveal_not_randomised": experiments.not_randomised(in_arms, "_reveal"),
    }


def _entry(question: Question) -> QuestionEntry:
    entry: QuestionEntry = {"key": question.key, "type": question.type, "label": question.label}
    if question.per_text:
        entry["per"] = "text"
    if question.is_rating:
        return entry | {"min": question.min, "max": question.max}
    return entry | {"classes": question.classes}
