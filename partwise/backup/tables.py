"""Any model's rows as lines of JSON, and back. Many rows to a line is far quicker than one."""

import base64
import datetime
import json
from collections.abc import Iterable, Iterator, Sequence

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from partwise.bulk import batched
from partwise.database import Migration

Table = type[models.Model]
ROWS_PER_LINE = 500
# Both databases take these as JSON gives them. A JSON field travels as its text, which keeps null
# apart from NULL.
PLAIN = (
    *(models.CharField, models.TextField, models.JSONField),
    *(models.IntegerField, models.FloatField, models.BooleanField),
)


def tables_at(loader: MigrationLoader, migrations: Sequence[Migration]) -> dict[str, Table]:
    """Every table as those migrations leave it, many-to-many tables included."""
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    stored = [model for model in found if model._meta.managed and not model._meta.proxy]
    return {model._meta.db_table: model for model in stored}


def stored_fields(model: Table) -> list[models.Field]:
    own = [field for field in model._meta.fields if field.model is model]
    return [field for field in own if field.concrete and not field.generated]


def dump(model: Table) -> Iterator[tuple[int, bytes]]:
    """Each line, after its number of rows."""
    fields = stored_fields(model)
    # A binary field holds megabytes.
    is_heavy = any(isinstance(field, models.BinaryField) for field in fields)
    size = 1 if is_heavy else ROWS_PER_LINE
    rows = model._base_manager.order_by("pk").values_list(*map(selected, fields)).iterator(size)
    for chunk in batched(rows, size):
        # Not orjson, which writes an infinite number as null.
        yield len(chunk), json.dumps(chunk, default=as_text, separators=(",", ":")).encode() + b"\n"


def selected(field: models.Field) -> Cast | str:
    if isinstance(field, models.JSONField):
        return Cast(field.name, models.TextField())
    return field.attname


def as_text(value: object) -> str:
    """The form that the value's field reads with `to_python`."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.timedelta):
        return duration_iso_string(value)
    return str(value)


def parse(
    model: Table, columns: Sequence[str], lines: Iterable[bytes]
) -> Iterator[list[str | float | None]]:
    """Rows as this database takes them."""
    # A foreign key's value is of the kind that it points to.
    fields = {field.name: getattr(field, "target_field", field) for field in stored_fields(model)}
    in_order = enumerate(fields[name] for name in columns)
    special = [(index, field) for index, field in in_order if not isinstance(field, PLAIN)]
    for line in lines:
        for row in json.loads(line):
            for index, field in special:
                if row[index] is not None:
                    row[index] = field.get_db_prep_save(field.to_python(row[index]), connection)
            yield row
