"""Which examples train, validate and test each fold.

They are dealt by group, so identical texts and all readings of one text stay on one side.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from partwise.errors import Refused

from training.engine.families import Settings
from training.engine.outcomes import FINAL
from training.engine.texts import Example

LEAST_TRAINING_TEXTS = 4


@dataclass(frozen=True)
class Fold:
    number: int
    train: list[Example]
    validation: list[Example]
    test: list[Example]


def fold_numbers(settings: Settings) -> list[int]:
    tested = [1] if settings.test_ids else list(range(1, settings.folds + 1))
    return [*tested, FINAL] if settings.final_model else tested


def split(examples: Sequence[Example], settings: Settings) -> dict[int, Fold]:
    choose_tests = _listed if settings.test_ids else _dealt
    tests = choose_tests(examples, settings)
    tests[FINAL] = []
    return {
        number: _fold(number, examples, tests[number], settings)
        for number in fold_numbers(settings)
    }


def _listed(examples: Sequence[Example], settings: Settings) -> dict[int, list[Example]]:
    wanted = set(settings.test_ids)
    missing = sorted(wanted - {example.text_id for example in examples})
    if missing:
        raise Refused(
            f"{len(missing)} of the test ids have no answers in the data, such as {missing[0]!r}."
        )
    return {1: [example for example in examples if example.text_id in wanted]}


def _dealt(examples: Sequence[Example], settings: Settings) -> dict[int, list[Example]]:
    groups, folds = sorted(_groups(examples)), settings.folds
    if len(groups) < folds:
        raise Refused(
            f"Too little data: {folds} folds need at least {folds} different annotated texts, "
            f"and there are {len(groups)}. Collect more answers or lower `folds`."
        )
    shuffled = np.random.default_rng(settings.fold_seed).permutation(groups)
    return {start + 1: _among(examples, shuffled[start::folds]) for start in range(folds)}


def _fold(
    number: int, examples: Sequence[Example], test: list[Example], settings: Settings
) -> Fold:
    rest = sorted(_groups(examples) - _groups(test))
    if len(rest) < LEAST_TRAINING_TEXTS:
        raise Refused(
            f"Too little data: a fold would have {len(rest)} different texts to train on, and "
            f"needs at least {LEAST_TRAINING_TEXTS}. Collect more answers."
        )
    shuffled = np.random.default_rng([settings.fold_seed, number]).permutation(rest)
    held = max(1, round(settings.validation * len(rest))) if settings.validation else 0
    return Fold(number, _among(examples, shuffled[held:]), _among(examples, shuffled[:held]), test)


def _groups(examples: Sequence[Example]) -> set[int]:
    return {example.group for example in examples}


def _among(examples: Sequence[Example], groups: Collection[int]) -> list[Example]:
    wanted = set(groups)
    return [example for example in examples if example.group in wanted]
