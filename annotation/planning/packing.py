"""Packing sizes into batches, and batches into rounds. Functions take sizes and return lists of their indices."""

import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

import binpacking
import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

SOLVER_SECONDS = 10.0
MAX_ARCS = 100_000
GREEDY_CHUNK = 1000

Arc = tuple[int, int]  # A batch filled so far, and the size that is added. Size 0 closes the batch.


def pack(sizes: Sequence[int], capacity: int, seed: int, seconds: float = SOLVER_SECONDS) -> list[list[int]]:
    """The fewest batches that hold the sizes, filled as evenly as that number allows."""
    rng = random.Random(seed)
    order = rng.sample(range(len(sizes)), len(sizes))
    if sum(sizes) <= capacity:
        return [order] if order else []
    patterns = solve(Counter(sizes), capacity, time.monotonic() + seconds)
    if patterns is None:
        batches = pack_greedily(sizes, order, capacity)
    else:
        waiting = defaultdict(list)
        for index in order:
            waiting[sizes[index]].append(index)
        batches = [[waiting[size].pop() for size in pattern] for pattern in patterns]
    for batch in batches:
        rng.shuffle(batch)
    rng.shuffle(batches)
    return batches


def solve(counts: Counter[int], capacity: int, deadline: float) -> list[list[int]] | None:
    """The sizes in each batch, or None if the solver runs out of time.

    This is the arc-flow form of bin packing: a batch is a path from fill 0 along arcs that add one text each.
    """
    arcs = build_arcs(counts, capacity)
    if arcs is None:
        return None
    closing = np.array([size == 0 for _, size in arcs], dtype=float)
    row = {fill: index for index, fill in enumerate(fill for fill, size in arcs if size == 0)}
    size_row = {size: len(row) + index for index, size in enumerate(sorted(counts))}
    cells = []
    for column, (fill, size) in enumerate(arcs):
        if fill:
            cells.append((row[fill], column, -1))
        if size:
            cells += [(row[fill + size], column, 1), (size_row[size], column, 1)]
    rows, columns, signs = zip(*cells, strict=True)
    demand = [0] * len(row) + [counts[size] for size in size_row]
    conserved = LinearConstraint(coo_array((signs, (rows, columns))), demand, demand)

    def minimise(cost: np.ndarray, batches: int | None, usable: np.ndarray | bool = True) -> tuple[np.ndarray, bool]:
        result = milp(
            cost,
            constraints=[conserved, LinearConstraint(closing, batches or 0, batches or np.inf)],
            integrality=1,
            bounds=Bounds(0, np.where(usable, np.inf, 0)),
            options={"time_limit": max(deadline - time.monotonic(), 0), "mip_rel_gap": 0},
        )
        return result.x, result.status == 0

    total = sum(size * count for size, count in counts.items())
    fills = np.array([fill for fill, _ in arcs])
    # Usually the lower bound can be met with fills that differ by one at most, which settles both aims at once.
    bound = math.ceil(total / capacity)
    flow, solved = minimise(0 * closing, bound, (closing == 0) | (abs(fills - total / bound) < 1))
    if not solved:
        flow, solved = minimise(closing, None)
        if not solved:
            return None
        fewest = round(closing @ flow)
        level, _ = minimise(closing * (fills - round(total / fewest)) ** 2, fewest)
        flow = flow if level is None else level
    return follow_paths(dict(zip(arcs, map(round, flow), strict=True)))


def build_arcs(counts: Counter[int], capacity: int) -> list[Arc] | None:
    """Adding sizes from the largest down leaves out most orders of the same batch."""
    arcs: set[Arc] = set()
    fills = {0}
    for size in sorted(counts, reverse=True):
        starts = fills
        for _ in range(counts[size]):
            starts = {fill for fill in starts if fill + size <= capacity and (fill, size) not in arcs}
            if not starts:
                break
            arcs |= {(fill, size) for fill in starts}
            if len(arcs) > MAX_ARCS:
                return None
            starts = {fill + size for fill in starts}
            fills |= starts
    return sorted(arcs) + [(fill, 0) for fill in sorted(fills - {0})]


def follow_paths(flow: dict[Arc, int]) -> list[list[int]]:
    leaving: dict[int, list[int]] = defaultdict(list)
    for (fill, size), count in flow.items():
        leaving[fill] += [size] * count
    patterns = []
    while leaving[0]:
        pattern, fill = [], 0
        while size := leaving[fill].pop():
            pattern.append(size)
            fill += size
        patterns.append(pattern)
    return patterns


def pack_greedily(sizes: Sequence[int], order: list[int], capacity: int) -> list[list[int]]:
    """In chunks, because the library takes quadratic time."""
    chunks = [order[start : start + GREEDY_CHUNK] for start in range(0, len(order), GREEDY_CHUNK)]
    packed = [binpacking.to_constant_volume({index: sizes[index] for index in chunk}, capacity) for chunk in chunks]
    return [list(batch) for batches in packed for batch in batches]


def split_level(sizes: Sequence[int], count: int) -> list[list[int]]:
    """`count` groups with nearly equal sums."""
    return [sorted(group) for group in binpacking.to_constant_bin_number(dict(enumerate(sizes)), count)]


def set_aside(sizes: Sequence[int], count: int, capacity: int, seed: int) -> list[list[int]]:
    """Fill `count` batches with a sample: one of every size first, then sizes in proportion to their number."""
    rng = random.Random(seed)
    counts, seen, turn = Counter(sizes), Counter[int](), {}
    for index in rng.sample(range(len(sizes)), len(sizes)):
        size = sizes[index]
        turn[index] = (seen[size] + rng.random()) / counts[size] if seen[size] else 0
        seen[size] += 1
    batches: list[list[int]] = [[] for _ in range(count)]
    fills = [0] * count
    emptiest = 0
    for index in sorted(turn, key=turn.__getitem__):
        if fills[emptiest] + sizes[index] <= capacity:
            batches[emptiest].append(index)
            fills[emptiest] += sizes[index]
            emptiest = fills.index(min(fills))
    for batch in batches:
        rng.shuffle(batch)
    return batches
