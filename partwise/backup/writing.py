"""Writing a backup, without holding up annotators."""

import json
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from partwise.backup import FOLDERS, FORMAT, MANIFEST
from partwise.backup.tables import dump, stored_fields, tables_at

# A session is a login, and is worthless without the secret key, which stays behind.
LEFT_OUT = {"django_session"}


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
        manifest["files"] = list(add_files(archive, settings.PARTWISE_HOME))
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


def add_files(archive: zipfile.ZipFile, home: Path) -> Iterator[str]:
    for path in sorted(path for folder in FOLDERS for path in (home / folder).rglob("*") if path.is_file()):
        name = path.relative_to(home).as_posix()
        # A running job may have replaced its checkpoint. Weights hardly compress, so a ZipInfo's default stores them.
        with suppress(FileNotFoundError), path.open("rb") as source:
            with archive.open(zipfile.ZipInfo(f"files/{name}"), "w", force_zip64=True) as member:
                shutil.copyfileobj(source, member)
            yield name
