"""The folds' outcomes as one result: the model beside the majority baseline and the annotators."""

import hashlib
from collections.abc import Sequence

import numpy as np

from training.engine.examples import Data, rows_of
from training.engine.families import Recurrent, Settings
from training.engine.folds import Fold, split
from training.engine.outcomes import FINAL, Outcome
from training.engine.questions import choices, column_means, decide, numbers
from training.engine.scoring.held_out import HeldOut
from training.engine.scoring.learning import learning_curve
from training.engine.scoring.order import compare_orders
from training.engine.scoring.records import FoldScores, Results, Scores, headline
from training.engine.scoring.scores import main_measure, score, score_by_part


def summarise(
    data: Data, settings: Settings, outcomes: Sequence[Outcome], dataset_hash: str = ""
) -> Results:
    """Scores are pooled over the folds, so every test slot counts once."""
    tested = [outcome for outcome in outcomes if outcome.fold != FINAL]
    tested.sort(key=lambda outcome: outcome.fold)
    by_number = split(data.examples, settings)
    folds = [by_number[outcome.fold] for outcome in tested]
    examples = [example for fold in folds for example in fold.test]
    gold = data.gold[rows_of(examples)]
    predicted = np.concatenate([outcome.predictions["model"] for outcome in tested])

    measure = main_measure(data.questions)
    by_fold = [_fold_scores(data, by_number[outcome.fold], outcome) for outcome in tested]
    defined = [value for scores in by_fold if (value := scores[measure]) is not None]
    results: Results = {
        "dataset_hash": dataset_hash,
        "recipe": settings.recipe,
        "settings": settings.model_dump(),
        "measure": measure,
        "metrics": score(data.questions, gold, predicted),
        "baseline": _baseline(data, folds, gold),
        "human": _between_annotators(data),
        "by_part": score_by_part(data.questions, examples, gold, predicted),
        "folds": by_fold,
        "fold_mean": float(np.mean(defined)) if defined else None,
        "fold_deviation": float(np.std(defined, ddof=1)) if len(defined) > 1 else None,
        "questions": [question.key for question in data.questions],
        "classes": {question.key: question.classes for question in choices(data.questions)},
        "texts": len({example.text_id for example in data.examples}),
        "test_texts": len({example.text_id for example in examples}),
        "test_hash": _test_hash(data, folds),
        "simulated": data.simulated,
        "devices": sorted({outcome.notes["device"] for outcome in outcomes}),
        "notices": data.notices + _notices(outcomes),
        "versions": _versions(outcomes),
        "seconds": sum(outcome.notes["seconds"] for outcome in outcomes),
    }
    if isinstance(settings, Recurrent) and settings.compares_orders:
        results["order"] = compare_orders(data.questions, examples, gold, tested, settings)
    if settings.learning_curve:
        results["learning_curve"] = learning_curve(data, folds, tested, settings.seed)
    # Folds that were trained by version 0.1.0 kept no raw outputs.
    if all("outputs" in outcome.predictions for outcome in outcomes):
        held_out = HeldOut(data, by_number, outcomes)
        results["calibration"] = {
            question.key: held_out.calibration_of(question) for question in choices(data.questions)
        }
        results["disagreements"] = held_out.disagreements()
    return results


def _fold_scores(data: Data, fold: Fold, outcome: Outcome) -> FoldScores:
    scores = score(data.questions, data.gold[rows_of(fold.test)], outcome.predictions["model"])
    return {"fold": fold.number, **headline(scores), "chosen": outcome.notes.get("chosen")}


def _baseline(data: Data, folds: Sequence[Fold], gold: np.ndarray) -> Scores:
    guesses = np.concatenate([_majority(data, fold) for fold in folds])
    scores = score(data.questions, gold, guesses)
    # A constant guess has no correlation, but the folds' slightly different means would show one.
    scores["mean_rho"] = None
    for question in numbers(data.questions):
        scores["questions"][question.key]["rho"] = None
    return scores


def _majority(data: Data, fold: Fold) -> np.ndarray:
    """The training texts' commonest classes and mean numbers, for every test slot."""
    outputs = column_means(data.gold[rows_of(fold.train + fold.validation)])
    for question in choices(data.questions):
        # Read as a logit, a share then passes the threshold when it is above one half.
        outputs[question.columns] -= 0.5
    guess = decide(data.questions, outputs[None])
    return np.tile(guess, (len(rows_of(fold.test)), 1))


def _between_annotators(data: Data) -> Scores | None:
    if not len(data.pairs):
        return None
    return score(data.questions, data.pairs[:, 0], data.pairs[:, 1])


def _test_hash(data: Data, folds: Sequence[Fold]) -> str:
    """Equal for runs tested on the same answers to their first question, in the same folds."""
    digest = hashlib.sha256()
    for fold in folds:
        digest.update(repr([example.text_id for example in fold.test]).encode())
        digest.update(data.gold[rows_of(fold.test), data.questions[0].columns].tobytes())
    return digest.hexdigest()


def _notices(outcomes: Sequence[Outcome]) -> list[str]:
    notices = set()
    for outcome in outcomes:
        # Folds that were trained by version 0.1.0 have none.
        notices.update(outcome.notes.get("notices", []))
    return sorted(notices)


def _versions(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """Workers may differ, so a library can have several."""
    versions = {}
    for library in outcomes[0].notes["versions"]:
        used = {outcome.notes["versions"][library] for outcome in outcomes}
        versions[library] = ", ".join(sorted(used))
    return versions
