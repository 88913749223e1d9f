"""The learning curve: would more annotated texts help, and by about how much?"""

from collections.abc import Sequence

import numpy as np

from training.engine.examples import Data, rows_of
from training.engine.folds import SHARES, Fold, smaller
from training.engine.outcomes import Outcome, share_name
from training.engine.scoring.order import paired_test
from training.engine.scoring.records import (
    IN_WORDS,
    LearningCurve,
    LearningPoint,
    Measure,
    PairedTest,
    headline,
)
from training.engine.scoring.scores import main_measure, score

# Scores tend to follow a power law, under which each doubling gains a fixed share of what the one
# before gained. Three points estimate that share poorly, so it is kept within its usual range.
LEAST_DECAY, MOST_DECAY = 0.5, 0.9


def learning_curve(
    data: Data, folds: Sequence[Fold], outcomes: Sequence[Outcome], seed: int
) -> LearningCurve:
    examples = [example for fold in folds for example in fold.test]
    gold, measure = data.gold[rows_of(examples)], main_measure(data.questions)
    points: list[LearningPoint] = []
    predicted = {}
    for share in (*SHARES, 1):
        name = share_name(share)
        predicted[share] = np.concatenate([outcome.predictions[name] for outcome in outcomes])
        scores = headline(score(data.questions, gold, predicted[share]))
        texts = np.mean([_texts(smaller(fold, share, seed)) for fold in folds])
        points.append({"texts": round(float(texts)), **scores})

    groups = np.array([example.group for example in examples for _ in example.slots])
    last = paired_test(data.questions, gold, predicted[1], predicted[SHARES[-1]], groups, seed)
    earlier_gain = (points[1][measure] or 0) - (points[0][measure] or 0)
    forecast = next_gain(earlier_gain, last["difference"])
    return {
        "points": points,
        "last_doubling": last,
        "next_doubling": forecast,
        "verdict": verdict(points, last, forecast, measure),
    }


def _texts(fold: Fold) -> int:
    return len({example.text_id for example in fold.train})


def next_gain(earlier_gain: float, last_gain: float) -> float:
    if last_gain <= 0:
        return 0
    decay = last_gain / earlier_gain if earlier_gain > 0 else MOST_DECAY
    return last_gain * min(max(decay, LEAST_DECAY), MOST_DECAY)


def verdict(
    points: list[LearningPoint], last: PairedTest, forecast: float, measure: Measure
) -> str:
    low, high = last["interval"]
    change = (
        f"From {points[-2]['texts']:,} to {points[-1]['texts']:,} training texts, "
        f"{IN_WORDS[measure]} changed by {last['difference']:+.3f} "
        f"(95% interval {low:+.3f} to {high:+.3f})."
    )
    if low > 0:
        return f"More annotated texts should help. {change} Twice as many may add {forecast:.3f}."
    return (
        f"These data do not show that more annotated texts would help. {change} "
        f"Twice as many would probably add no more than {max(high, 0):.3f}."
    )
