"""The order of one annotator's texts, gold and checks. It is drawn once, and stored."""

import random
from collections.abc import Collection, Sequence
from typing import NamedTuple

from annotation.protocols.schema import Protocol


class Layout(NamedTuple):
    # The order of reading, as indices into the batch's texts followed by the protocol's gold texts.
    texts: Sequence[int]
    # Each check as [a place in `texts`, the part that it follows].
    checks: Sequence[Sequence[int]]
    # False for assignments whose gold texts have no marking page.
    gold_is_marked: bool = True
    # The pages of the questionnaire that this person had not answered yet: "before" and "after".
    questionnaire: Sequence[str] = ()
    # Whether it begins with the instructions and the practice, which come once.
    opening: bool = True


def draw_layout(
    protocol: Protocol,
    lengths: Sequence[int],
    *,
    gold: bool,
    seed: str,
    answered: Collection[str] = (),
) -> Layout:
    """`lengths` are those of the batch's texts. `answered` names pages of the questionnaire."""
    rng = random.Random(seed)
    lengths, order = list(lengths), list(range(len(lengths)))
    rng.shuffle(order)
    if gold:
        for text in protocol.gold:
            order.insert(rng.randint(0, len(order)), len(lengths))
            lengths.append(len(text.parts))
    checks = draw_checks([lengths[index] for index in order], protocol.checks.count, rng)
    pages = dict.fromkeys(question.when for question in protocol.questionnaire)
    return Layout(order, checks, questionnaire=[when for when in pages if when not in answered])


def draw_checks(lengths: Sequence[int], count: int, rng: random.Random) -> list[list[int]]:
    """Every part after the first text is equally likely to have a check follow it.

    Any rule such as "halfway through" would tell the annotator how long the text is.
    """
    places = []
    for text in range(1, len(lengths)) or [0]:
        places += [[text, part] for part in range(1, lengths[text] + 1)]
    repeats, rest = divmod(count, len(places))
    return sorted(places * repeats + rng.sample(places, rest))
