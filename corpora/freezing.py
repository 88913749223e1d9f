"""Texts that annotators have seen or answered stay as they are.

That holds from the moment that a round opens or an answer is stored, since `is_frozen` looks for
those. The mark `frozen` follows in pieces, and stays if the answers are erased.
"""

from collections.abc import Iterable
from functools import partial

from django.db import transaction

from corpora.models import Text
from partwise.bulk import batched
from partwise.heavy.pieces import piece

TEXTS_PER_PIECE = 1000


def mark_frozen(ids: Iterable[int]) -> None:
    for number, some in enumerate(batched(sorted(ids), TEXTS_PER_PIECE)):
        if number == 0:
            mark(some)
        else:
            # A caller's own transaction must stay short too.
            transaction.on_commit(partial(mark, some))


def mark(ids: list[int]) -> None:
    with piece():
        Text.objects.filter(pk__in=ids, frozen=False).update(frozen=True)
