"""Raw outputs as probabilities that mean what they say.

Class weights and overfitting both distort a model's logits. One factor for the question and one
shift for each class undo that. They are fitted on texts that the model did not learn from.
"""

import numpy as np

from training.engine.questions import Kind, Question
from training.engine.scoring.records import Calibration, Reliability

BINS = 10
# With few answers, the factor stays near 1 and the shifts near 0. These are their deviations.
FACTOR_DOUBT, SHIFT_DOUBT = 1.0, 1.0
# Below zero, the likeliest class would become the least likely.
LEAST_FACTOR = 0.01


def probabilities(
    question: Question, outputs: np.ndarray, calibration: Calibration | None = None
) -> np.ndarray:
    """For each row of outputs, a column for each of the question's classes."""
    logits = outputs[:, question.columns].astype(float)
    if calibration:
        logits = calibration["factor"] * logits + calibration["shifts"]
    return np.exp(logits - _normalisers(question, logits))


def _normalisers(question: Question, logits: np.ndarray) -> np.ndarray:
    if question.kind is Kind.ONE_CLASS:
        return np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return np.logaddexp(logits, 0)


def fit(question: Question, outputs: np.ndarray, gold: np.ndarray, texts: int) -> Calibration:
    """A label persists through a text, so the rows are only as much evidence as their `texts`."""
    from scipy.optimize import minimize

    answered = ~np.isnan(gold[:, question.start])
    raw, truth = outputs[answered, question.columns].astype(float), gold[answered, question.columns]
    weight = min(1, texts / max(len(raw), 1))
    start = np.array([1.0] + [0.0] * question.width)
    doubts = np.array([FACTOR_DOUBT] + [SHIFT_DOUBT] * question.width)

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits = values[0] * raw + values[1:]
        normalisers = _normalisers(question, logits)
        errors = weight * (np.exp(logits - normalisers) - truth)
        surprise = (values - start) / doubts
        loss = weight * (normalisers.sum() - (truth * logits).sum()) + (surprise**2).sum() / 2
        return loss, np.append((errors * raw).sum(), errors.sum(axis=0)) + surprise / doubts

    bounds = [(LEAST_FACTOR, None)] + [(None, None)] * question.width
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {"factor": float(best[0]), "shifts": best[1:].tolist()}


def reliability(question: Question, chances: np.ndarray, gold: np.ndarray) -> list[Reliability]:
    """How often the model was right, for each tenth of the probability that it gave.

    A single choice is judged by its likeliest class, and a multiple one by every class.
    """
    answered = ~np.isnan(gold[:, question.start])
    chances, truth = chances[answered], gold[answered, question.columns]
    if question.kind is Kind.ONE_CLASS:
        likeliest = chances.argmax(axis=1, keepdims=True)
        chances = np.take_along_axis(chances, likeliest, axis=1)
        truth = np.take_along_axis(truth, likeliest, axis=1)
    bin_of = np.minimum((chances * BINS).astype(int), BINS - 1)
    bins: list[Reliability] = []
    for number in np.unique(bin_of):
        here = bin_of == number
        predicted, observed = float(chances[here].mean()), float(truth[here].mean())
        bins.append({"predicted": predicted, "observed": observed, "n": int(here.sum())})
    return bins


def expected_error(bins: list[Reliability]) -> float | None:
    if not bins:
        return None
    gaps = [abs(each["predicted"] - each["observed"]) for each in bins]
    return float(np.average(gaps, weights=[each["n"] for each in bins]))
