"""Which examples train, validate and test each fold.

They are dealt by group, so identical texts and all readings of one text stay on one side.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from partwise.errors import Refused
from training.engine.families import Settings
from training.engine.outcomes import FINAL
from training.engine.sizes import require_texts, require_training_texts
from training.engine.texts import Example

# Of a fold's training texts, for the learning curve. With the whole, they make two doublings.
SHARES = (0.25, 0.5)


@dataclass(frozen=True)
class Fold:
    number: int
    train: list[Example]
    validation: list[Example]
    test: list[Example]
    # How much of the training texts it has. Less than all only for the learning curve.
    share: float = 1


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


def smaller(fold: Fold, share: float, seed: int) -> Fold:
    """The fold with some of its training texts. A larger share holds those of a smaller one."""
    if share == 1:
        return fold
    shuffled = np.random.default_rng([seed, fold.number]).permutation(sorted(_groups(fold.train)))
    train = _among(fold.train, shuffled[: max(1, round(share * len(shuffled)))])
    # Trainers tell folds apart by their numbers, and a real one is never this high.
    number = fold.number + 100 * (1 + SHARES.index(share))
    return replace(fold, number=number, train=train, share=share)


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
    require_texts(len(groups), folds)
    shuffled = np.random.default_rng(settings.fold_seed).permutation(groups)
    return {start + 1: _among(examples, shuffled[start::folds]) for start in range(folds)}


def _fold(
    number: int, examples: Sequence[Example], test: list[Example], settings: Settings
) -> Fold:
    rest = sorted(_groups(examples) - _groups(test))
    require_training_texts(len(rest))
    shuffled = np.random.default_rng([settings.fold_seed, number]).permutation(rest)
    held = max(1, round(settings.validation * len(rest))) if settings.validation else 0
    return Fold(number, _among(examples, shuffled[held:]), _among(examples, shuffled[:held]), test)


def _groups(examples: Sequence[Example]) -> set[int]:
    return {example.group for example in examples}


def _among(examples: Sequence[Example], groups: Collection[int]) -> list[Example]:
    wanted = set(groups)
    return [example for example in examples if example.group in wanted]
