"""Writing a backup, without holding up annotators."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from django.db import Error, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from partwise.backup.manifest import FORMAT, MANIFEST, Listing, Manifest, file_of
from partwise.backup.tables import dump, stored_fields, tables_at
from partwise.heavy.sweeping import run_sweeping
from partwise.progress import Progress, quietly

# Logins and the receipts of forms are worthless without the secret key, which stays behind.
LEFT_OUT = {"django_session", "forms_receipt"}


def back_up(file: IO[bytes], progress: Progress = quietly) -> Manifest:
    # After a kill, erased answers are hidden but still there. A full disk must not stop a backup.
    with suppress(Error):
        run_sweeping(quietly)
    loader = MigrationLoader(None)
    migrations = loader.graph.leaf_nodes()
    manifest = Manifest(format=FORMAT, made=str(timezone.now()), migrations=migrations, tables={})
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, snapshot():
        for name, model in sorted(tables_at(loader, migrations).items()):
            columns = [field.name for field in stored_fields(model)]
            listing = manifest.tables[name] = Listing(columns=columns, rows=0)
            with archive.open(file_of(name), "w", force_zip64=True) as member:
                if name in LEFT_OUT:
                    continue
                for rows, line in dump(model):
                    member.write(line)
                    listing.rows += rows
                    progress(manifest.rows, 0, "Backing up")
        archive.writestr(MANIFEST, manifest.model_dump_json())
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
