"""Rows that are in a table, and that nobody may see: not yet, or no longer."""

from typing import Any, TypeVar

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql.compiler import SQLCompiler

M = TypeVar("M", bound=models.Model)


class Hidden(models.Model):
    """The rows whose `column` is from `first` to `last`. They are deleted unless this is first.

    A range holds only ids that are in use, so no two overlap, and no new row can fall into one.
    """

    # What the change that hides them has locked: see partwise.heavy.locks.
    scope = models.CharField(max_length=200)
    # Such as "annotation.Answer".
    model = models.CharField(max_length=100)
    column = models.CharField(max_length=100)
    first = models.BigIntegerField()
    last = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["model", "column", "last", "first"], name="hidden_ranges")]

    def __str__(self) -> str:
        return f"{self.model} with {self.column} from {self.first} to {self.last}"


class NotHidden(models.Func):
    """Plain SQL, since a subquery of the ORM's would take longer to build than most queries run.

    While nothing is hidden, both databases find that out once, and not for each row.
    """

    output_field = models.BooleanField()
    SQL = {
        "sqlite": (
            "(NOT EXISTS (SELECT 1 {ranges}) OR {id} < COALESCE("
            '(SELECT h."first" {ranges} AND h."last" >= {id} ORDER BY h."last" LIMIT 1), {id} + 1))'
        ),
        "postgresql": (
            "NOT {id} <@ (SELECT COALESCE("
            """range_agg(int8range(h."first", h."last", '[]')), '{{}}') {ranges})"""
        ),
    }

    def __init__(self, model: type[models.Model], column: str) -> None:
        super().__init__(column)
        which = f"""h."model" = '{model._meta.label}' AND h."column" = '{column}'"""
        self.ranges = f"FROM {Hidden._meta.db_table} h WHERE {which}"

    def as_sql(
        self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, *more: Any, **options: Any
    ) -> tuple[str, tuple[()]]:
        column, _ = compiler.compile(self.source_expressions[0])
        return self.SQL[connection.vendor].format(id=column, ranges=self.ranges), ()


class Shown(models.Manager[M]):
    """As a model's `objects`, it leaves hidden rows out of every query that starts from the model.

    That includes `study.rounds` and the like, but not a join such as `round__study`.
    """

    # The columns by which rows can be hidden.
    columns: tuple[str, ...] = ("id",)

    def get_queryset(self) -> models.QuerySet[M]:
        conditions = [NotHidden(self.model, column) for column in self.columns]
        return super().get_queryset().filter(*conditions)
