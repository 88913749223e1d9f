"""The folds' outcomes as one result: the model beside the majority baseline and the annotators."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from training.engine.examples import Data, rows_of
from training.engine.folds import FINAL, Fold, split
from training.engine.order import compare_orders
from training.engine.outcomes import Outcome
from training.engine.questions import column_means, decide
from training.engine.scores import MEASURES, main_measure, score, score_by_part
from training.engine.settings import OrderTest, Settings


def summarise(data: Data, settings: Settings, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Scores are pooled over the folds, so every test slot counts once. `folds` has them one by one."""
    folds = split(data.examples, settings)
    tested = sorted((outcome for outcome in outcomes if outcome.fold != FINAL), key=lambda outcome: outcome.fold)
    examples = [example for outcome in tested for example in folds[outcome.fold].test]
    gold = data.gold[rows_of(examples)]
    predicted = np.concatenate([outcome.predictions["model"] for outcome in tested])
    majority = np.concatenate([_majority(data, folds[outcome.fold]) for outcome in tested])
    by_fold = [
        score(data.questions, data.gold[rows_of(folds[outcome.fold].test)], outcome.predictions["model"])
        for outcome in tested
    ]
    measure = main_measure(data.questions)
    defined = [scores[measure] for scores in by_fold if scores[measure] is not None]
    results = {
        "recipe": settings.recipe,
        "measure": measure,
        "metrics": score(data.questions, gold, predicted),
        "baseline": _without_correlations(score(data.questions, gold, majority)),
        "human": score(data.questions, data.pairs[:, 0], data.pairs[:, 1]) if len(data.pairs) else None,
        "by_part": score_by_part(data.questions, examples, gold, predicted),
        "folds": [
            {"fold": outcome.fold, **{name: scores[name] for name in MEASURES}, "chosen": outcome.notes.get("chosen")}
            for outcome, scores in zip(tested, by_fold, strict=True)
        ],
        "fold_mean": float(np.mean(defined)) if defined else None,
        "fold_deviation": float(np.std(defined, ddof=1)) if len(defined) > 1 else None,
        "questions": [question.key for question in data.questions],
        "classes": {question.key: question.classes for question in data.questions if question.classes},
        "texts": len({example.text_id for example in data.examples}),
        "test_texts": len({example.text_id for example in examples}),
        "test_hash": _test_hash(data, [folds[outcome.fold] for outcome in tested]),
        "simulated": data.simulated,
        "devices": sorted({outcome.notes["device"] for outcome in outcomes}),
        # Folds that were trained by version 0.1.0 have no notices.
        "notices": sorted({notice for outcome in outcomes for notice in outcome.notes.get("notices", [])}),
        "versions": {
            name: ", ".join(sorted({outcome.notes["versions"][name] for outcome in outcomes}))
            for name in tested[0].notes["versions"]
        },
        "seconds": sum(outcome.notes["seconds"] for outcome in outcomes),
    }
    if isinstance(settings, OrderTest):
        results["order"] = compare_orders(data.questions, examples, gold, tested, settings)
    return results


def _majority(data: Data, fold: Fold) -> np.ndarray:
    """The training texts' commonest class for each choice and their mean for each scale, for every test slot."""
    outputs = column_means(data.gold[rows_of(fold.train + fold.validation)])
    for question in data.questions:
        # Read as a logit, a share then passes the threshold when it is above one half.
        outputs[question.columns] -= 0.5 if question.classes else 0
    return np.tile(decide(data.questions, outputs[None]), (len(rows_of(fold.test)), 1))


def _without_correlations(scores: dict[str, Any]) -> dict[str, Any]:
    """A constant guess has no correlation. Pooled, the folds' slightly different means would show a false one."""
    for detail in scores["questions"].values():
        if "rho" in detail:
            detail["rho"] = None
    return {**scores, "mean_rho": None}


def _test_hash(data: Data, folds: Sequence[Fold]) -> str:
    """Equal for runs that were tested on the same answers to their first question, in the same folds."""
    digest = hashlib.sha256()
    for fold in folds:
        digest.update(repr([example.text_id for example in fold.test]).encode())
        digest.update(data.gold[rows_of(fold.test), data.questions[0].columns].tobytes())
    return digest.hexdigest()
