"""Texts that annotators have seen or answered stay as they are.

That holds from the moment that a round opens or an answer is stored, since `is_frozen` looks for
those. The mark `frozen` follows in pieces, and stays if the answers are erased.
"""

from collections.abc import Iterable
from functools import partial

from django.db import transaction

from corpora.models import Corpus, Text
from partwise.bulk import batched
from partwise.heavy.pieces import piece

TEXTS_PER_PIECE = 1000


class Edits:
    """Notices a review's changes, for work that relies on texts and is too long to lock them."""

    def __init__(self, corpus: Corpus) -> None:
        """Make this before the texts are read."""
        self.corpus = corpus
        self.before = self.versions()

    def versions(self) -> dict[int, int]:
        return dict(self.corpus.texts.exclude(version=0).values_list("pk", "version"))

    def since(self) -> set[int]:
        """Ask once the answers or placements are stored. Even hidden, they refuse later edits."""
        with transaction.atomic():
            # Waits for an edit that began before them.
            Corpus.objects.select_for_update(no_key=True).get(pk=self.corpus.pk)
        return {pk for pk, version in self.versions().items() if version != self.before.get(pk)}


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
