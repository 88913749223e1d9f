"""Which examples train, validate and test each fold. Identical texts and all readings of one text stay together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from partwise.errors import Refused
from training.engine.examples import Example
from training.engine.settings import Settings

# The final model is the fold that tests nothing; the others count from 1.
FINAL = 0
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
    groups = np.random.default_rng(settings.fold_seed).permutation(sorted({example.group for example in examples}))
    if settings.test_ids:
        tests = {1: _listed(examples, settings.test_ids)}
    elif len(groups) < settings.folds:
        raise Refused(
            f"Too little data: {settings.folds} folds need at least {settings.folds} different annotated texts, "
            f"and there are {len(groups)}. Collect more answers or lower `folds`."
        )
    else:
        dealt = [set(groups[start :: settings.folds]) for start in range(settings.folds)]
        tests = {number: [e for e in examples if e.group in hand] for number, hand in enumerate(dealt, 1)}
    return {number: _fold(number, examples, tests.get(number, []), settings) for number in fold_numbers(settings)}


def _listed(examples: Sequence[Example], ids: Sequence[str]) -> list[Example]:
    wanted = set(ids)
    if missing := sorted(wanted - {example.text_id for example in examples}):
        raise Refused(f"{len(missing)} of the test ids have no answers in the data, such as {missing[0]!r}.")
    return [example for example in examples if example.text_id in wanted]


def _fold(number: int, examples: Sequence[Example], test: list[Example], settings: Settings) -> Fold:
    rest = sorted({example.group for example in examples} - {example.group for example in test})
    if len(rest) < LEAST_TRAINING_TEXTS:
        raise Refused(
            f"Too little data: a fold would have {len(rest)} different texts to train on, and needs at least "
            f"{LEAST_TRAINING_TEXTS}. Collect more answers."
        )
    share = getattr(settings, "validation", 0)
    shuffled = np.random.default_rng([settings.fold_seed, number]).permutation(rest)
    cut = max(1, round(share * len(rest))) if share else 0
    held, kept = set(shuffled[:cut]), set(shuffled[cut:])
    return Fold(number, [e for e in examples if e.group in kept], [e for e in examples if e.group in held], test)
