"""How well the majorities of two separate groups would agree, beyond chance.

The model: each part has its own chances of the labels, which vary around the overall shares as a
Dirichlet distribution does, and annotators answer independently by those chances. Alpha then fixes
how much the chances vary: their concentration is 1 / alpha - 1.
"""

import numpy as np
from scipy import special

SIMULATED_PARTS = 20_000
LEAST_ALPHA = 1e-6


def of_one(shares: np.ndarray, alpha: float, sizes: np.ndarray, seed: int) -> np.ndarray:
    """For one choice, by simulation, and for each size of group."""
    random = np.random.default_rng(seed)
    most, parts = sizes.max(), np.arange(SIMULATED_PARTS)
    # Polya's urn: an answer is drawn afresh, or repeats one of the earlier ones on its part.
    concentration = _concentration(alpha)
    answers = np.searchsorted(np.cumsum(shares[:-1]), random.random((2 * most, len(parts))))
    for count in range(1, 2 * most):
        repeats = random.random(len(parts)) >= concentration / (concentration + count)
        earlier = answers[random.integers(count, size=len(parts)), parts]
        answers[count] = np.where(repeats, earlier, answers[count])

    first, second = _majorities(answers[:most]), _majorities(answers[most:])
    found = []
    for size in sizes:
        one, other = first[size - 1], second[size - 1]
        winners = np.bincount(np.concatenate([one, other])) / (2 * len(parts))
        by_chance = 1 - winners @ winners
        # Where one label always wins, the majority says nothing about a part.
        found.append(1 - np.mean(one != other) / by_chance if by_chance else 0)
    # For one annotator the answer is known, with no error from simulating.
    return np.where(sizes == 1, alpha, found).clip(0, 1)


def of_several(shares: np.ndarray, alphas: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For several choices, where each label has a vote of its own. Pooled over the labels."""
    concentration = _concentration(alphas)[:, None, None]
    yes, no = shares[:, None, None] * concentration, (1 - shares[:, None, None]) * concentration
    found = []
    for size in sizes:
        # The chance of each number of votes in the two groups, as labels by first by second.
        votes = np.arange(size + 1)
        ways, total = special.binom(size, votes), np.add.outer(votes, votes)
        each = special.betaln(yes + total, no + 2 * size - total) - special.betaln(yes, no)
        chances = np.outer(ways, ways) * np.exp(each)
        # A tie is settled by lot.
        wins = (np.sign(2 * votes - size) + 1) / 2
        first_only = (chances @ (1 - wins)) @ wins
        winning = chances.sum(axis=2) @ wins
        found.append(1 - first_only.sum() / (winning @ (1 - winning)))
    return np.clip(found, 0, 1)


def _concentration(alpha: float | np.ndarray) -> np.ndarray:
    return 1 / np.clip(alpha, LEAST_ALPHA, 1 - LEAST_ALPHA) - 1


def _majorities(answers: np.ndarray) -> list[np.ndarray]:
    """Of the first annotator, the first two, and so on. A tie goes to whoever comes first."""
    votes = np.zeros(answers.shape, dtype=np.int8)
    parts, found = np.arange(answers.shape[1]), []
    for count, newest in enumerate(answers, 1):
        # A label's first answer has counted all the later ones.
        votes[:count] += answers[:count] == newest
        found.append(answers[votes[:count].argmax(axis=0), parts])
    return found
