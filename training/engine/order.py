"""The order test's statistics: is a model of intact texts better than one of shuffled texts?"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from training.engine.examples import Example
from training.engine.outcomes import Outcome
from training.engine.questions import Question
from training.engine.scores import MEASURES, main_measure, score, score_by_part
from training.engine.settings import Lstm, OrderTest

ARMS = ("intact", "shuffled")
AXES = ("units", "dropout", "batch", "patience")
RESAMPLES = 2000
LEVEL = 0.05


def grid(settings: Lstm | OrderTest) -> list[dict[str, Any]]:
    """Every setting to fit, in the order in which outcomes store their predictions."""
    axes = [getattr(settings, axis) for axis in AXES]
    values = [sorted(set(axis)) if isinstance(axis, list) else [axis] for axis in axes]
    return [dict(zip(AXES, point, strict=True)) for point in product(*values)]


def compare_orders(
    questions: Sequence[Question],
    examples: Sequence[Example],
    gold: np.ndarray,
    outcomes: Sequence[Outcome],
    settings: OrderTest,
) -> dict[str, Any]:
    points, measure = grid(settings), main_measure(questions)
    arms, honest = {}, []
    for arm in ARMS:
        chosen = np.concatenate([o.predictions[arm][points.index(o.notes["chosen"][arm])] for o in outcomes])
        honest.append(chosen)
        everything = np.concatenate([outcome.predictions[arm] for outcome in outcomes], axis=1)
        on_test = [score(questions, gold, predicted) for predicted in everything]
        best = max(range(len(points)), key=lambda index: on_test[index][measure] or 0)
        arms[arm] = {
            "metrics": score(questions, gold, chosen),
            "by_part": score_by_part(questions, examples, gold, chosen),
            "chosen_on_test": {"settings": points[best], **{name: on_test[best][name] for name in MEASURES}},
        }
    groups = np.array([example.group for example in examples for _ in example.slots])
    test = paired_test(questions, gold, honest[0], honest[1], groups, settings.seed)
    return {**arms, **test, "fits": len(points) * len(ARMS) * len(outcomes), "verdict": verdict(test, measure)}


def paired_test(
    questions: Sequence[Question],
    gold: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    groups: np.ndarray,
    seed: int,
) -> dict[str, Any]:
    """The difference in the main measure, a bootstrap interval and a two-sided permutation test.

    Both resample whole texts, because the parts of one text are not independent.
    """
    texts, text_of = np.unique(groups, return_inverse=True)
    # Each text stands here twice, once with either model's predictions. A resample says how often each counts.
    measure = _weighted_measure(
        questions,
        np.concatenate([gold, gold]),
        np.concatenate([first, second]),
        np.concatenate([text_of, text_of + len(texts)]),
    )

    def difference(kept: np.ndarray, swapped: np.ndarray) -> float:
        return measure(np.concatenate([kept, swapped])) - measure(np.concatenate([swapped, kept]))

    rng = np.random.default_rng(seed)
    never = np.zeros(len(texts), dtype=np.int64)
    observed = difference(never + 1, never)
    drawn, as_large = [], 0
    for _ in range(RESAMPLES):
        times = np.bincount(rng.integers(len(texts), size=len(texts)), minlength=len(texts))
        drawn.append(difference(times, never))
        swap = (rng.random(len(texts)) < 0.5).astype(np.int64)
        swapped = difference(1 - swap, swap)
        as_large += abs(swapped) >= abs(observed) - 1e-12
    interval = np.quantile(drawn, [LEVEL / 2, 1 - LEVEL / 2])
    return {"difference": observed, "interval": interval.tolist(), "p": (as_large + 1) / (RESAMPLES + 1)}


def _weighted_measure(
    questions: Sequence[Question], gold: np.ndarray, predicted: np.ndarray, text_of: np.ndarray
) -> Callable[[np.ndarray], float]:
    """The main measure, as a function of how many times each text counts."""

    def mean_rho(times: np.ndarray) -> float:
        rows = np.repeat(np.arange(len(gold)), times[text_of])
        return float(score(questions, gold[rows], predicted[rows])["mean_rho"] or 0)

    if main_measure(questions) == "mean_rho":
        return mean_rho

    # F1 needs only sums over the texts, which is far quicker than scoring every resample's rows.
    columns = next(question.columns for question in questions if question.classes)
    real, guessed = gold[:, columns], predicted[:, columns]
    hits, chosen = np.zeros((2, text_of.max() + 1, real.shape[1]))
    np.add.at(hits, text_of, np.nan_to_num(real * guessed))
    np.add.at(chosen, text_of, np.nan_to_num(real + guessed))

    def macro_f1(times: np.ndarray) -> float:
        all_hits, all_chosen = times @ hits, times @ chosen
        defined = all_chosen > 0
        return float(np.mean(2 * all_hits[defined] / all_chosen[defined])) if defined.any() else 0

    return macro_f1


def verdict(test: dict[str, Any], measure: str) -> str:
    low, high = test["interval"]
    figures = (
        f"intact minus shuffled is {test['difference']:+.3f} in {'macro-F1' if measure == 'macro_f1' else 'mean rho'} "
        f"(95% interval {low:+.3f} to {high:+.3f}, p = {test['p']:.3g})"
    )
    if test["p"] < LEVEL and low > 0:
        return f"The order of the parts helps this model: {figures}."
    if test["p"] < LEVEL and high < 0:
        return f"This model does better when trained on shuffled parts: {figures}."
    return f"These data do not show that the order of the parts matters to this model: {figures}."
