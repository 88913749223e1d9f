"""Deleting hidden rows, a piece at a time."""

from contextlib import suppress

from django.apps import apps
from django.db.models import CASCADE, QuerySet

from partwise.heavy.locks import Busy, exclusive
from partwise.heavy.models import Hidden, M
from partwise.heavy.pieces import piece, rows_per_piece
from partwise.jobs.queue import enqueue
from partwise.progress import Progress

# Django looks for the children of each row that it deletes, which takes far longer than a write.
SLOWER_WITH_CHILDREN = 8


def sweep(scope: str) -> None:
    """The scope must be locked. The latest rows go first, since they may refer to earlier ones."""
    for hidden in Hidden.objects.filter(scope=scope).order_by("-pk"):
        between = {f"{hidden.column}__gte": hidden.first, f"{hidden.column}__lte": hidden.last}
        rows = apps.get_model(hidden.model)._base_manager.filter(**between)
        rest = delete_all_but_a_piece(rows)
        # The range goes with its highest id, which a restored database might hand out again.
        with piece():
            rest.delete()
            hidden.delete()


def delete_in_pieces(rows: QuerySet[M]) -> None:
    """With all that cascades from them. Only for rows that nobody sees."""
    rest = delete_all_but_a_piece(rows)
    if rest.exists():
        with piece():
            rest.delete()


def delete_all_but_a_piece(rows: QuerySet[M]) -> QuerySet[M]:
    """Returns the rest, which has no children left."""
    model = rows.model
    relations = model._meta.related_objects
    for relation in relations:
        if relation.on_delete is CASCADE:
            children = relation.related_model._base_manager
            delete_in_pieces(children.filter(**{f"{relation.field.name}__in": rows}))
    size = rows_per_piece(model)
    if relations:
        size = max(size // SLOWER_WITH_CHILDREN, 1)
    ids = list(rows.order_by("pk").values_list("pk", flat=True))
    start = 0
    while len(ids) - start > size:
        with piece():
            model._base_manager.filter(pk__in=ids[start : start + size]).only("pk").delete()
        start += size
    return model._base_manager.filter(pk__in=ids[start:]).only("pk")


def abandoned_scopes() -> list[str]:
    found = []
    for scope in Hidden.objects.values_list("scope", flat=True).distinct():
        with suppress(Busy), exclusive(scope, wait=False):
            found.append(scope)
    return found


def queue_sweeping() -> None:
    """For the scheduler."""
    if abandoned_scopes():
        enqueue(run_sweeping, {}, title="Clear up after interrupted work", key="sweep")


def run_sweeping(progress: Progress) -> None:
    for scope in abandoned_scopes():
        # Whoever has taken the lock since sweeps first.
        with suppress(Busy), exclusive(scope, wait=False):
            sweep(scope)
