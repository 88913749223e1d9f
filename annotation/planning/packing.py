"""Packing sizes into batches, and batches into rounds.

Functions take sizes and return lists of their indices.
"""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypeVar

import binpacking

from annotation.planning.solving import solve

SOLVER_SECONDS = 10.0
GREEDY_CHUNK = 1000

Item = TypeVar("Item")


def pack(
    sizes: Sequence[int], capacity: int, seed: int, seconds: float = SOLVER_SECONDS
) -> list[list[int]]:
    """The fewest batches that hold the sizes, filled as evenly as that number allows."""
    rng = random.Random(seed)
    order = rng.sample(range(len(sizes)), len(sizes))
    if sum(sizes) <= capacity:
        return [order] if order else []
    patterns = solve(Counter(sizes), capacity, time.monotonic() + seconds)
    if patterns is None:
        return shuffled(pack_greedily(sizes, order, capacity), rng)
    return shuffled(fill_patterns(sizes, order, patterns), rng)


def shuffled(batches: list[list[int]], rng: random.Random) -> list[list[int]]:
    for batch in batches:
        rng.shuffle(batch)
    rng.shuffle(batches)
    return batches


def picked(items: Sequence[Item], indices: Sequence[int]) -> list[Item]:
    return [items[index] for index in indices]


def fill_patterns(
    sizes: Sequence[int], order: list[int], patterns: list[list[int]]
) -> list[list[int]]:
    """Each pattern gives the sizes of one batch."""
    waiting = defaultdict(list)
    for index in order:
        waiting[sizes[index]].append(index)
    batches = []
    for pattern in patterns:
        batches.append([waiting[size].pop() for size in pattern])
    return batches


def pack_greedily(sizes: Sequence[int], order: list[int], capacity: int) -> list[list[int]]:
    """In chunks, because the library takes quadratic time."""
    batches: list[list[int]] = []
    for start in range(0, len(order), GREEDY_CHUNK):
        chunk = {index: sizes[index] for index in order[start : start + GREEDY_CHUNK]}
        batches += map(list, binpacking.to_constant_volume(chunk, capacity))
    return batches


def split_level(sizes: Sequence[int], count: int) -> list[list[int]]:
    """`count` groups with nearly equal sums."""
    groups = binpacking.to_constant_bin_number(dict(enumerate(sizes)), count)
    return [sorted(group) for group in groups]


def in_proportion(sizes: Sequence[int], rng: random.Random) -> list[int]:
    """An order that begins with one of every size, and goes on in proportion to their numbers."""
    counts, seen, turn = Counter(sizes), Counter[int](), {}
    for index in rng.sample(range(len(sizes)), len(sizes)):
        size = sizes[index]
        turn[index] = (seen[size] + rng.random()) / counts[size] if seen[size] else 0
        seen[size] += 1
    return sorted(turn, key=turn.__getitem__)


def set_aside(sizes: Sequence[int], count: int, capacity: int, seed: int) -> list[list[int]]:
    """Fill `count` batches with a sample that represents the sizes."""
    rng = random.Random(seed)
    batches: list[list[int]] = [[] for _ in range(count)]
    fills = [0] * count
    emptiest = 0
    for index in in_proportion(sizes, rng):
        if fills[emptiest] + sizes[index] <= capacity:
            batches[emptiest].append(index)
            fills[emptiest] += sizes[index]
            emptiest = fills.index(min(fills))
    for batch in batches:
        rng.shuffle(batch)
    return batches
