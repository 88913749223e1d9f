import math
import random
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.planning.packing import pack, set_aside, split_level


def thesis_lengths(count, seed):
    return random.Random(seed).choices(range(4, 11), [0.75**n for n in range(7)], k=count)


def fills(sizes, batches):
    assert sorted(index for batch in batches for index in batch) == list(range(len(sizes)))
    return [sum(sizes[index] for index in batch) for batch in batches]


def best_by_search(sizes, capacity):
    """The fewest batches, and the least sum of squared fills with that many."""

    @cache
    def search(index, open_fills):
        if index == len(sizes):
            return len(open_fills), sum(fill**2 for fill in open_fills)
        room = [*open_fills, 0]
        moves = [[*room[:n], fill + sizes[index], *room[n + 1 :]] for n, fill in enumerate(room)]
        return min(search(index + 1, tuple(sorted(filter(None, move)))) for move in moves if max(move) <= capacity)

    return search(0, ())


@settings(max_examples=80)
@given(st.integers(5, 24).flatmap(lambda cap: st.tuples(st.just(cap), st.lists(st.integers(1, cap), max_size=9))))
def test_packing_is_as_small_and_as_level_as_a_full_search(case):
    capacity, sizes = case
    found = fills(sizes, pack(sizes, capacity, seed=1))
    assert max(found, default=0) <= capacity
    assert (len(found), sum(fill**2 for fill in found)) == best_by_search(sizes, capacity)


@pytest.mark.parametrize(("count", "seed"), [(149, 1), (339, 2), (339, 3), (339, 4), (200_000, 5)])
def test_lengths_like_the_thesis_reach_the_lower_bound(count, seed):
    sizes = thesis_lengths(count, seed)
    found = fills(sizes, pack(sizes, 24, seed))
    assert len(found) == math.ceil(sum(sizes) / 24)
    assert max(found) <= 24 and max(found) - min(found) <= 1


def test_past_the_time_limit_the_greedy_packer_answers():
    sizes = thesis_lengths(2500, 1)
    found = fills(sizes, pack(sizes, 24, 1, seconds=0))
    assert max(found) <= 24 and math.ceil(sum(sizes) / 24) < len(found) < 1.05 * sum(sizes) / 24


def test_the_seed_decides_the_plan():
    sizes = thesis_lengths(100, 1)
    assert pack(sizes, 24, 7) == pack(sizes, 24, 7) != pack(sizes, 24, 8)


@given(st.lists(st.integers(20, 24), min_size=10, max_size=200), st.integers(1, 10))
def test_rounds_differ_by_one_batch_at_most(sizes, count):
    found = fills(sizes, split_level(sizes, count))
    assert len(found) == count and max(found) - min(found) <= 24


def test_paired_batches_are_nearly_full_and_hold_every_length():
    sizes = thesis_lengths(339, 1)
    batches = set_aside(sizes, 6, 48, seed=1)
    chosen = [index for batch in batches for index in batch]
    assert len(chosen) == len(set(chosen))
    assert {sizes[index] for index in chosen} == set(range(4, 11))
    assert all(44 < sum(sizes[index] for index in batch) <= 48 for batch in batches)
