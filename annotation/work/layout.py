"""Where one annotator meets the gold texts and the attention checks. It is drawn once, and stored."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from annotation.protocols.schema import Protocol


class Layout(NamedTuple):
    # The order of reading, as indices into the batch's texts followed by the protocol's gold texts.
    texts: Sequence[int]
    # Each check as [a place in `texts`, the part that it follows].
    checks: Sequence[Sequence[int]]
    # False for assignments whose gold texts have no marking page.
    gold_is_marked: bool = True


def draw_layout(protocol: Protocol, lengths: Sequence[int], *, gold: bool, seed: str) -> Layout:
    """`lengths` are those of the batch's texts."""
    rng = random.Random(seed)
    lengths, order = list(lengths), list(range(len(lengths)))
    if gold:
        for text in protocol.gold:
            order.insert(rng.randint(0, len(order)), len(lengths))
            lengths.append(len(text.parts))
    checks = draw_checks([lengths[index] for index in order], protocol.checks.count, rng)
    return Layout(order, checks)


def draw_checks(lengths: Sequence[int], count: int, rng: random.Random) -> list[list[int]]:
    """Every part after the first text is equally likely to have a check follow it.

    Any rule such as "halfway through" would tell the annotator how long the text is.
    """
    places = []
    for text in range(1, len(lengths)) or [0]:
        places += [[text, part] for part in range(1, lengths[text] + 1)]
    repeats, rest = divmod(count, len(places))
    return sorted(places * repeats + rng.sample(places, rest))
