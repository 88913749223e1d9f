"""How well predicted answers match real ones. None means undefined, which is not zero."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from training.engine.examples import Example
from training.engine.questions import Question

MEASURES = ("macro_f1", "micro_f1", "accuracy", "mean_rho")


def score(questions: Sequence[Question], gold: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """The first choice question's scores and the scales' mean rho, with every question's detail under `questions`."""
    detail = {question.key: _score_question(question, gold, predicted) for question in questions}
    choice = next((detail[question.key] for question in questions if question.classes), {})
    rhos = [detail[question.key]["rho"] for question in questions if question.type == "scale"]
    headline = {name: choice.get(name) for name in ("macro_f1", "micro_f1", "accuracy")}
    return {**headline, "mean_rho": fisher_mean(rhos), "questions": detail}


def score_by_part(
    questions: Sequence[Question], examples: Sequence[Example], gold: np.ndarray, predicted: np.ndarray
) -> list[dict[str, Any]]:
    parts = np.array([slot.part + 1 for example in examples for slot in example.slots])
    rows = []
    for part in np.unique(parts):
        here = parts == part
        scores = score(questions, gold[here], predicted[here])
        rows.append({"part": int(part), "n": int(here.sum()), **{name: scores[name] for name in MEASURES}})
    return rows


def main_measure(questions: Sequence[Question]) -> str:
    return "macro_f1" if any(question.classes for question in questions) else "mean_rho"


def fisher_mean(correlations: Iterable[float | None]) -> float | None:
    defined = [value for value in correlations if value is not None]
    # A perfect correlation has an infinite z, which would hide all the others.
    return float(np.tanh(np.arctanh(np.clip(defined, -0.9999, 0.9999)).mean())) if defined else None


def _score_question(question: Question, gold: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    both = ~np.isnan(gold[:, question.start] + predicted[:, question.start])
    gold, predicted = gold[both, question.columns], predicted[both, question.columns]
    if question.type == "scale":
        error = np.abs(gold - predicted).sum() * (question.high - question.low) / 2
        return {"n": len(gold), "rho": _spearman(gold[:, 0], predicted[:, 0]), "mae": _ratio(error, len(gold))}
    hits, real, guessed = (gold * predicted).sum(axis=0), gold.sum(axis=0), predicted.sum(axis=0)
    classes = {
        name: {"precision": _ratio(hit, p), "recall": _ratio(hit, r), "f1": _ratio(2 * hit, r + p), "n": int(r)}
        for name, hit, r, p in zip(question.classes, hits, real, guessed, strict=True)
    }
    defined = [scores["f1"] for scores in classes.values() if scores["f1"] is not None]
    return {
        "n": len(gold),
        "macro_f1": _ratio(sum(defined), len(defined)),
        "micro_f1": _ratio(2 * hits.sum(), real.sum() + guessed.sum()),
        "micro_precision": _ratio(hits.sum(), guessed.sum()),
        "micro_recall": _ratio(hits.sum(), real.sum()),
        "accuracy": _ratio((gold == predicted).all(axis=1).sum(), len(gold)),
        "classes": classes,
    }


def _ratio(top: float, bottom: float) -> float | None:
    return float(top) / float(bottom) if bottom else None


def _spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def _ranks(values: np.ndarray) -> np.ndarray:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[position]
