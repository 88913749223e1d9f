"""Bin packing as an integer program, in its arc-flow form.

A batch is a path from fill 0, along arcs that add one text each, to an arc that closes it.
"""

import math
import time
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

MAX_ARCS = 100_000

# A batch filled so far, and the size that is added. Size 0 closes the batch.
Arc = tuple[int, int]


class Solution(NamedTuple):
    # How many batches take each arc, or None if nothing was found.
    flow: np.ndarray | None
    is_best: bool


class Program:
    def __init__(self, arcs: list[Arc], counts: Counter[int], deadline: float) -> None:
        self.closing = np.array([size == 0 for _, size in arcs], dtype=float)
        self.conserved = conservation(arcs, counts)
        self.deadline = deadline

    def minimise(
        self, cost: np.ndarray, batches: int | None, usable: np.ndarray | bool = True
    ) -> Solution:
        """With exactly this many batches, or any number, and only the `usable` arcs."""
        counted = LinearConstraint(self.closing, batches or 0, batches or np.inf)
        seconds = max(self.deadline - time.monotonic(), 0)
        result = milp(
            cost,
            constraints=[self.conserved, counted],
            integrality=1,
            bounds=Bounds(0, np.where(usable, np.inf, 0)),
            options={"time_limit": seconds, "mip_rel_gap": 0},
        )
        return Solution(result.x, result.status == 0)


def solve(counts: Counter[int], capacity: int, deadline: float) -> list[list[int]] | None:
    """The sizes in each batch, or None if the problem is too large for the time."""
    arcs = build_arcs(counts, capacity)
    if arcs is None:
        return None
    flow = best_flow(arcs, counts, capacity, deadline)
    if flow is None:
        return None
    return follow_paths(dict(zip(arcs, map(round, flow), strict=True)))


def best_flow(
    arcs: list[Arc], counts: Counter[int], capacity: int, deadline: float
) -> np.ndarray | None:
    """The fewest batches, and of those the most level."""
    program = Program(arcs, counts, deadline)
    closing, fills = program.closing, np.array([fill for fill, _ in arcs])
    total = sum(size * count for size, count in counts.items())

    # Usually the lower bound can be met with fills that differ by one at most, which settles both.
    bound = math.ceil(total / capacity)
    is_near_the_mean = abs(fills - total / bound) < 1
    ideal = program.minimise(np.zeros(len(arcs)), bound, (closing == 0) | is_near_the_mean)
    if ideal.is_best:
        return ideal.flow

    fewest = program.minimise(closing, None)
    if fewest.flow is None or not fewest.is_best:
        return None
    batches = round(closing @ fewest.flow)
    unevenness = closing * (fills - round(total / batches)) ** 2
    level = program.minimise(unevenness, batches)
    return fewest.flow if level.flow is None else level.flow


def conservation(arcs: list[Arc], counts: Counter[int]) -> LinearConstraint:
    """As many batches leave a fill as reach it, and each size is used as often as it is there."""
    fills = [fill for fill, size in arcs if size == 0]
    fill_row = {fill: row for row, fill in enumerate(fills)}
    size_row = {size: row for row, size in enumerate(sorted(counts), len(fills))}
    cells = []
    for column, (fill, size) in enumerate(arcs):
        if fill:
            cells.append((fill_row[fill], column, -1))
        if size:
            cells += [(fill_row[fill + size], column, 1), (size_row[size], column, 1)]
    rows, columns, signs = zip(*cells, strict=True)
    demand = [0] * len(fills) + [counts[size] for size in size_row]
    return LinearConstraint(coo_array((signs, (rows, columns))), demand, demand)


def build_arcs(counts: Counter[int], capacity: int) -> list[Arc] | None:
    """Adding sizes from the largest down leaves out most orders of the same batch."""
    arcs: set[Arc] = set()
    fills = {0}
    for size in sorted(counts, reverse=True):
        starts = fills
        for _ in range(counts[size]):
            with_room = {fill for fill in starts if fill + size <= capacity}
            starts = {fill for fill in with_room if (fill, size) not in arcs}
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
