"""How well predicted answers match real ones. None means undefined, which is not zero."""

from collections.abc import Iterable, Sequence

import numpy as np

from training.engine.questions import Kind, Question, choices, numbers
from training.engine.scoring.records import (
    ClassScores,
    Measure,
    PartScores,
    QuestionScores,
    Scores,
    headline,
)
from training.engine.texts import Example


def score(questions: Sequence[Question], gold: np.ndarray, predicted: np.ndarray) -> Scores:
    detail = {question.key: _score_question(question, gold, predicted) for question in questions}
    first_choice: QuestionScores = {}
    if choices(questions):
        first_choice = detail[choices(questions)[0].key]
    return {
        "macro_f1": first_choice.get("macro_f1"),
        "micro_f1": first_choice.get("micro_f1"),
        "accuracy": first_choice.get("accuracy"),
        "mean_rho": fisher_mean(detail[question.key]["rho"] for question in numbers(questions)),
        "questions": detail,
    }


def score_by_part(
    questions: Sequence[Question],
    examples: Sequence[Example],
    gold: np.ndarray,
    predicted: np.ndarray,
) -> list[PartScores]:
    parts = np.array([slot.part + 1 for example in examples for slot in example.slots])
    rows: list[PartScores] = []
    for part in np.unique(parts):
        here = parts == part
        scores = score(questions, gold[here], predicted[here])
        rows.append({"part": int(part), "n": int(here.sum()), **headline(scores)})
    return rows


def main_measure(questions: Sequence[Question]) -> Measure:
    return "macro_f1" if choices(questions) else "mean_rho"


def fisher_mean(correlations: Iterable[float | None]) -> float | None:
    defined = [value for value in correlations if value is not None]
    if not defined:
        return None
    # A perfect correlation has an infinite z, which would hide all the others.
    z = np.arctanh(np.clip(defined, -0.9999, 0.9999))
    return float(np.tanh(z.mean()))


def _score_question(question: Question, gold: np.ndarray, predicted: np.ndarray) -> QuestionScores:
    in_both = ~np.isnan(gold[:, question.start] + predicted[:, question.start])
    gold, predicted = gold[in_both, question.columns], predicted[in_both, question.columns]
    if question.kind is Kind.NUMBER:
        return _score_number(question, gold[:, 0], predicted[:, 0])
    return _score_choice(question, gold, predicted)


def _score_number(question: Question, gold: np.ndarray, predicted: np.ndarray) -> QuestionScores:
    # Back from the range of -1 to 1 to the question's own.
    error = np.abs(gold - predicted).sum() * (question.high - question.low) / 2
    return {"n": len(gold), "rho": _spearman(gold, predicted), "mae": _ratio(error, len(gold))}


def _score_choice(question: Question, gold: np.ndarray, predicted: np.ndarray) -> QuestionScores:
    hits, real, guessed = (gold * predicted).sum(axis=0), gold.sum(axis=0), predicted.sum(axis=0)
    classes = {
        name: _score_class(hits[column], real[column], guessed[column])
        for column, name in enumerate(question.classes)
    }
    defined = [scores["f1"] for scores in classes.values() if scores["f1"] is not None]
    pooled = _score_class(hits.sum(), real.sum(), guessed.sum())
    exactly_right = (gold == predicted).all(axis=1).sum()
    return {
        "n": len(gold),
        "macro_f1": _ratio(sum(defined), len(defined)),
        "micro_f1": pooled["f1"],
        "micro_precision": pooled["precision"],
        "micro_recall": pooled["recall"],
        "accuracy": _ratio(exactly_right, len(gold)),
        "classes": classes,
    }


def _score_class(hits: float, real: float, guessed: float) -> ClassScores:
    return {
        "precision": _ratio(hits, guessed),
        "recall": _ratio(hits, real),
        "f1": _ratio(2 * hits, real + guessed),
        "n": int(real),
    }


def _ratio(top: float, bottom: float) -> float | None:
    return float(top) / float(bottom) if bottom else None


def _spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank. SciPy's would cost every job a second to import."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    mean_ranks = counts.cumsum() - (counts - 1) / 2
    return mean_ranks[position]
