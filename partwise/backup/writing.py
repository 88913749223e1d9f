"""Writing a backup, without holding up annotators."""

import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from partwise.backup import FORMAT, MANIFEST
from partwise.backup.tables import dump, stored_fields, tables_at

# A session is a login, and is worthless without the secret key, which stays behind. So is a form's receipt.
LEFT_OUT = {"django_session", "forms_receipt"}


def back_up(file: IO[bytes], progress: Callable[[int], object] = lambda rows: None) -> dict[str, Any]:
    """Returns the manifest. `progress` is told of each further lot of rows."""
    loader = MigrationLoader(None)
    migrations = loader.graph.leaf_nodes()
    manifest: dict[str, Any] = {"format": FORMAT, "made": str(timezone.now()), "migrations": migrations, "tables": {}}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with snapshot():
            for name, model in sorted(tables_at(loader, migrations).items()):
                count = 0
                with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
                    for rows, line in () if name in LEFT_OUT else dump(model):
                        member.write(line)
                        count += rows
                        progress(rows)
                manifest["tables"][name] = {"columns": [field.name for field in stored_fields(model)], "rows": count}
        archive.writestr(MANIFEST, json.dumps(manifest))
    return manifest


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same moment."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take SQLite's one write lock.
            try:
                yield
            finally:
                connection.connection.rollback()
