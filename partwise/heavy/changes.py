"""A change of many rows, which takes many short transactions and shows in one.

    with changing(scope) as change:
        ids = change.insert(Answer, fields, rows)  # Stored, and hidden.
        with change.commit():                      # The one transaction that counts.
            ...                                    # Lock, check, and make small changes.
            change.remove(Round, old_ids)          # Hidden, and deleted afterwards.

Whatever is still hidden at the end is deleted. After a kill, the scheduler sees to that, or else the
next change in the same scope.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import Error, connection, transaction
from django.db.models import PROTECT, Model, ProtectedError

from partwise.bulk import batched, insert_numbered, insert_rows, refresh_statistics
from partwise.errors import Refused
from partwise.heavy.locks import exclusive
from partwise.heavy.models import Hidden, Shown
from partwise.heavy.pieces import ROWS, piece, rows_per_piece
from partwise.heavy.sweeping import sweep

logger = logging.getLogger(__name__)


class Change:
    def __init__(self, scope: str) -> None:
        self.scope = scope
        # The rows of Hidden that cover what was inserted.
        self.ranges = 0
        self.rows: Counter[type[Model]] = Counter()

    def insert(
        self,
        model: type[Model],
        fields: Sequence[str],
        rows: Iterable[Sequence[Any]],
        size: int | None = None,
    ) -> list[int]:
        """Like `insert_numbered`, in pieces of `size` rows. Insert parents before their children.

        A model whose `objects` are not `Shown` must be reached only through a hidden parent, from
        which it cascades. Hidden rows take part in unique constraints.
        """
        ids: list[int] = []
        for some in batched(rows, size or rows_per_piece(model)):
            with piece():
                new = insert_numbered(model, fields, some)
                if isinstance(model._default_manager, Shown):
                    self.ranges += self._hide(model, "id", new)
            ids += new
        self.rows[model] += len(ids)
        return ids

    def create(self, row: Model) -> None:
        """Save one new row of a model that is `Shown`, hidden."""
        with piece():
            row.save(force_insert=True)
            self.ranges += self._hide(type(row), "id", [row.pk])

    @contextmanager
    def commit(self) -> Iterator[None]:
        """Keep it short. Inside, what was inserted is still hidden."""
        if any(count > ROWS for count in self.rows.values()):
            refresh_statistics(self.rows)
        inserted = Hidden.objects.filter(scope=self.scope)
        last = inserted.order_by("pk").values_list("pk", flat=True).last() or 0
        with transaction.atomic():
            yield
            shown, _ = inserted.filter(pk__lte=last).delete()
            if shown != self.ranges:
                # Only if the lock was lost with its connection, and someone has begun to sweep.
                raise Refused("The work was interrupted, and nothing was changed. Try again.")

    def remove(self, model: type[Model], ids: Iterable[int], by: str = "id") -> None:
        """Inside `commit`: the rows whose column `by` is among `ids`, and all that cascades."""
        manager = model._default_manager
        assert isinstance(manager, Shown) and by in manager.columns and connection.in_atomic_block
        self._hide(model, by, ids)

    def _hide(self, model: type[Model], column: str, ids: Iterable[int]) -> int:
        ranges = [(self.scope, model._meta.label, column, *run) for run in runs(ids)]
        insert_rows(Hidden, ["scope", "model", "column", "first", "last"], ranges)
        return len(ranges)


@contextmanager
def changing(scope: str) -> Iterator[Change]:
    """Changes with the same scope take turns. Enter it outside any transaction."""
    with exclusive(scope):
        sweep(scope)
        try:
            yield Change(scope)
        except Exception:
            clear_up(scope)
            raise
        clear_up(scope)


def clear_up(scope: str) -> None:
    """A failure here changes nothing that anyone sees, so it must not pass for the outcome."""
    try:
        sweep(scope)
    except Error as error:
        logger.warning("Hidden rows are left for the scheduler to delete: %s", error)


def check_unprotected(row: Model) -> None:
    """Raise ProtectedError where deleting the row would, since `remove` does not look."""
    for relation in row._meta.related_objects:
        if relation.on_delete is PROTECT:
            others = relation.related_model._base_manager.filter(**{relation.field.name: row})
            if protector := others.first():
                raise ProtectedError(f"{protector} refers to {row}.", {protector})


def runs(ids: Iterable[int]) -> list[list[int]]:
    """The first and the last of each run of consecutive numbers."""
    found: list[list[int]] = []
    for number in sorted(set(ids)):
        if found and found[-1][1] == number - 1:
            found[-1][1] = number
        else:
            found.append([number, number])
    return found
