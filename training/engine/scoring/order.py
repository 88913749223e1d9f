"""The order test's statistics: is a model of intact texts better than one of shuffled texts?"""

from collections.abc import Callable, Sequence

import numpy as np

from training.engine.families import Recurrent
from training.engine.outcomes import Outcome
from training.engine.questions import Question, choices
from training.engine.scoring.records import (
    IN_WORDS,
    ORDERS,
    ArmScores,
    ChosenOnTest,
    GridPoint,
    Measure,
    Order,
    OrderResults,
    PairedTest,
    headline,
)
from training.engine.scoring.scores import main_measure, score, score_by_part
from training.engine.texts import Example

RESAMPLES = 2000
LEVEL = 0.05
ROUNDING = 1e-12


def compare_orders(
    questions: Sequence[Question],
    examples: Sequence[Example],
    gold: np.ndarray,
    outcomes: Sequence[Outcome],
    settings: Recurrent,
) -> OrderResults:
    grid = settings.grid()
    predicted = {order: _chosen_on_validation(outcomes, order, grid) for order in ORDERS}

    def arm(order: Order) -> ArmScores:
        whole_grid = np.concatenate([outcome.predictions[order] for outcome in outcomes], axis=1)
        return {
            "metrics": score(questions, gold, predicted[order]),
            "by_part": score_by_part(questions, examples, gold, predicted[order]),
            "chosen_on_test": _chosen_on_test(questions, gold, whole_grid, grid),
        }

    groups = np.array([example.group for example in examples for _ in example.slots])
    test = paired_test(
        questions, gold, predicted["intact"], predicted["shuffled"], groups, settings.seed
    )
    return {
        "intact": arm("intact"),
        "shuffled": arm("shuffled"),
        **test,
        "fits": len(grid) * len(ORDERS) * len(outcomes),
        "verdict": verdict(test, main_measure(questions)),
    }


def _chosen_on_validation(
    outcomes: Sequence[Outcome], order: Order, grid: list[GridPoint]
) -> np.ndarray:
    """Each fold's predictions by its own best point."""
    by_fold = []
    for outcome in outcomes:
        place = grid.index(outcome.notes["chosen"][order])
        by_fold.append(outcome.predictions[order][place])
    return np.concatenate(by_fold)


def _chosen_on_test(
    questions: Sequence[Question], gold: np.ndarray, whole_grid: np.ndarray, grid: list[GridPoint]
) -> ChosenOnTest:
    """The thesis's way, which flatters."""
    measure = main_measure(questions)
    scores = [score(questions, gold, predicted) for predicted in whole_grid]
    best = max(range(len(grid)), key=lambda place: scores[place][measure] or 0)
    return {"settings": grid[best], **headline(scores[best])}


def paired_test(
    questions: Sequence[Question],
    gold: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    groups: np.ndarray,
    seed: int,
) -> PairedTest:
    """The difference in the main measure, a bootstrap interval and a two-sided permutation test.

    Both resample whole texts, because the parts of one text are not independent.
    """
    texts, text_of = np.unique(groups, return_inverse=True)
    count = len(texts)
    # Each text stands here twice, once with either model's predictions.
    # A resample says how often each of them counts.
    measure = _weighted_measure(
        questions,
        np.concatenate([gold, gold]),
        np.concatenate([first, second]),
        np.concatenate([text_of, text_of + count]),
    )

    def difference(kept: np.ndarray, swapped: np.ndarray) -> float:
        return measure(np.concatenate([kept, swapped])) - measure(np.concatenate([swapped, kept]))

    rng = np.random.default_rng(seed)
    once, never = np.ones(count, dtype=np.int64), np.zeros(count, dtype=np.int64)
    observed = difference(once, never)
    drawn, as_large = [], 0
    for _ in range(RESAMPLES):
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        drawn.append(difference(times, never))
        swaps = (rng.random(count) < 0.5).astype(np.int64)
        if abs(difference(once - swaps, swaps)) >= abs(observed) - ROUNDING:
            as_large += 1
    return {
        "difference": observed,
        "interval": np.quantile(drawn, [LEVEL / 2, 1 - LEVEL / 2]).tolist(),
        "p": (as_large + 1) / (RESAMPLES + 1),
    }


def _weighted_measure(
    questions: Sequence[Question], gold: np.ndarray, predicted: np.ndarray, text_of: np.ndarray
) -> Callable[[np.ndarray], float]:
    """The main measure, as a function of how many times each text counts."""

    def mean_rho(times: np.ndarray) -> float:
        rows = np.repeat(np.arange(len(gold)), times[text_of])
        return score(questions, gold[rows], predicted[rows])["mean_rho"] or 0.0

    if main_measure(questions) == "mean_rho":
        return mean_rho

    # F1 needs only sums over the texts, which is far quicker than scoring every resample's rows.
    columns = choices(questions)[0].columns
    real, guessed = gold[:, columns], predicted[:, columns]
    hits, chosen = np.zeros((2, text_of.max() + 1, real.shape[1]))
    np.add.at(hits, text_of, np.nan_to_num(real * guessed))
    np.add.at(chosen, text_of, np.nan_to_num(real + guessed))

    def macro_f1(times: np.ndarray) -> float:
        all_hits, all_chosen = times @ hits, times @ chosen
        defined = all_chosen > 0
        if not defined.any():
            return 0
        return float(np.mean(2 * all_hits[defined] / all_chosen[defined]))

    return macro_f1


def verdict(test: PairedTest, measure: Measure) -> str:
    low, high = test["interval"]
    figures = (
        f"intact minus shuffled is {test['difference']:+.3f} in {IN_WORDS[measure]} "
        f"(95% interval {low:+.3f} to {high:+.3f}, p = {test['p']:.3g})"
    )
    if test["p"] < LEVEL and low > 0:
        return f"The order of the parts helps this model: {figures}."
    if test["p"] < LEVEL and high < 0:
        return f"This model does better when trained on shuffled parts: {figures}."
    return f"These data do not show that the order of the parts matters to this model: {figures}."
