"""What the raw outputs for held-out texts show: calibration, and the largest disagreements."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from training.engine.examples import Data, rows_of
from training.engine.folds import Fold
from training.engine.outcomes import FINAL, Outcome
from training.engine.questions import Kind, Question
from training.engine.scoring import calibration
from training.engine.scoring.records import Calibration, CalibrationResults, Disagreement
from training.engine.texts import Example

DISAGREEMENTS = 20


class Sample(NamedTuple):
    """Raw outputs for texts that their model did not learn from, and the labels of those."""

    outputs: np.ndarray
    gold: np.ndarray
    texts: int


class HeldOut:
    def __init__(self, data: Data, folds: dict[int, Fold], outcomes: Sequence[Outcome]) -> None:
        self.data, self.folds = data, folds
        self.outcomes = {outcome.fold: outcome for outcome in outcomes}
        self.tested = sorted(self.outcomes.keys() - {FINAL})

    def calibration_of(self, question: Question) -> CalibrationResults:
        test = _joined([self._test(number) for number in self.tested])
        raw = calibration.probabilities(question, test.outputs)
        bins = []
        if all(self._validation(number) for number in self.tested):
            bins = calibration.reliability(question, self._calibrated(question), test.gold)
        return {
            "error": calibration.expected_error(bins),
            "raw_error": calibration.expected_error(
                calibration.reliability(question, raw, test.gold)
            ),
            "bins": bins,
            "final": self._fitted(question, FINAL) if FINAL in self.outcomes else None,
        }

    def disagreements(self) -> list[Disagreement]:
        """Where the first question's prediction is furthest from what the annotators said.

        Their answers are left out, so that nothing of them remains here after an erasure.
        """
        question = self.data.questions[0]
        examples = [example for number in self.tested for example in self.folds[number].test]
        places = [(example.text_id, slot) for example in examples for slot in example.slots]
        decided = np.concatenate([self.outcomes[n].predictions["model"] for n in self.tested])
        is_number = question.kind is Kind.NUMBER
        predicted = decided[:, question.columns] if is_number else self._calibrated(question)
        gaps = np.abs(predicted - self.data.targets[rows_of(examples), question.columns]).sum(1)
        gold = self.data.gold[rows_of(examples), question.columns]
        differs = ~np.isnan(gaps) & (gold != decided[:, question.columns]).any(axis=1)

        found: dict[tuple[str, int, str], Disagreement] = {}
        for at in sorted(np.flatnonzero(differs), key=lambda at: -gaps[at]):
            text_id, slot = places[at]
            # With pick=all, a part comes once for each of its annotators.
            found[text_id, slot.part, slot.experiencer] = {
                "text_id": text_id,
                "part": slot.part + 1,
                "experiencer": slot.experiencer,
                "answer": question.decode(decided[at]),
            }
            if len(found) == DISAGREEMENTS:
                break
        return list(found.values())

    def _calibrated(self, question: Question) -> np.ndarray:
        """The probabilities of all test slots, each fold under its own calibration."""
        by_fold = [
            calibration.probabilities(question, self._test(n).outputs, self._fitted(question, n))
            for n in self.tested
        ]
        return np.concatenate(by_fold)

    def _fitted(self, question: Question, number: int) -> Calibration | None:
        sample = self._validation(number)
        return calibration.fit(question, *sample) if sample else None

    def _validation(self, number: int) -> Sample | None:
        """The fold's own validation outputs. Without any, other held-out texts stand in."""
        fold, predictions = self.folds[number], self.outcomes[number].predictions
        if fold.validation:
            return self._sample(predictions["validation"], fold.validation)
        if "left_out" in predictions:
            return self._sample(predictions["left_out"], fold.train)
        others = [self._test(other) for other in self.tested if other != number]
        return _joined(others) if others else None

    def _test(self, number: int) -> Sample:
        return self._sample(self.outcomes[number].predictions["outputs"], self.folds[number].test)

    def _sample(self, outputs: np.ndarray, examples: Sequence[Example]) -> Sample:
        texts = {example.group for example in examples}
        return Sample(outputs, self.data.gold[rows_of(examples)], len(texts))


def _joined(samples: Sequence[Sample]) -> Sample:
    outputs, gold, texts = zip(*samples, strict=True)
    return Sample(np.concatenate(outputs), np.concatenate(gold), sum(texts))
