"""Deleting a corpus that no study uses."""

from django.db.models import ProtectedError, QuerySet

from corpora.models import Corpus, corpus_scope
from partwise.errors import Refused
from partwise.heavy.changes import changing, check_unprotected
from partwise.heavy.models import M


def is_used(corpus: Corpus) -> bool:
    """Texts are planned and answered only in studies, so these protect the texts too."""
    try:
        check_unprotected(corpus)
    except ProtectedError:
        return True
    return False


def delete_corpus(corpus: Corpus) -> None:
    with changing(corpus_scope(corpus.name)) as change, change.commit():
        if not Corpus.objects.select_for_update().filter(pk=corpus.pk).first():
            return
        if is_used(corpus):
            raise Refused(f"A study uses the corpus {corpus}, so it cannot be deleted.")
        # The name is free at once. No other can start with a space.
        Corpus.objects.filter(pk=corpus.pk).update(name=f" deleted {corpus.pk}")
        change.remove(Corpus, [corpus.pk])


def without_deleted(rows: QuerySet[M]) -> QuerySet[M]:
    """Rows with a `corpus` stay in their tables for a while after it was deleted."""
    return rows.exclude(corpus__in=Corpus._base_manager.filter(name__startswith=" deleted "))
