"""Restoring a backup into an empty installation, wholly or not at all."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import IO

import pydantic
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from partwise.backup import FORMAT, MANIFEST
from partwise.backup.tables import Migration, Table, parse, stored_fields, tables_at
from partwise.bulk import insert_rows
from partwise.database import migration_lock
from partwise.errors import Refused
from partwise.jobs.models import UNFINISHED, Job

# These fill up in an installation that nobody has used yet.
NOT_DATA = ("django_content_type", "django_session", "auth_permission", "auth_group", "jobs_", "axes_")
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, LookupError, TypeError, ValueError)


class Listing(pydantic.BaseModel):
    columns: list[str]
    rows: int


class Manifest(pydantic.BaseModel):
    made: str
    migrations: list[Migration]
    tables: dict[str, Listing]


class Version(pydantic.BaseModel):
    format: int


def restore(file: IO[bytes], progress: Callable[[int, int], object] = lambda done, total: None) -> Manifest:
    """The tables are built as the backup had them, filled, and then migrated, all in one transaction."""
    try:
        with zipfile.ZipFile(file) as archive, migration_lock():
            manifest, tables = read_manifest(archive)
            with schema_transaction():
                drop_empty_tables()
                migrate(manifest.migrations)
                fill(archive, manifest, tables, progress)
                migrate(MigrationLoader(None).graph.leaf_nodes())
                ContentType.objects.clear_cache()
                # With nothing left to apply, this adds the content types and permissions of newer models.
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
                # Since the backup was made, such a job may have run, and perhaps paid someone.
                Job.objects.filter(state__in=UNFINISHED).update(
                    state=Job.State.FAILED, finished_at=timezone.now(), error="It was unfinished in a restored backup."
                )
    except (*DAMAGE, ValidationError) as error:
        raise Refused("The file is cut short, damaged, or no Partwise backup. Nothing was restored.") from error
    except (DataError, IntegrityError) as error:
        raise Refused(f"The database refused the backup, and nothing was restored: {error}") from error
    return manifest


def read_manifest(archive: zipfile.ZipFile) -> tuple[Manifest, dict[str, Table]]:
    with archive.open(MANIFEST) as member:
        text = member.read(50_000_000)
    newer = Refused("The backup comes from a newer version of Partwise. Upgrade, then restore it.")
    if Version.model_validate_json(text).format > FORMAT:
        raise newer
    manifest, loader = Manifest.model_validate_json(text), MigrationLoader(None)
    if not all(migration in loader.graph.nodes for migration in manifest.migrations):
        raise newer
    tables = tables_at(loader, manifest.migrations)
    expected = {name: {field.name for field in stored_fields(model)} for name, model in tables.items()}
    if not tables or expected != {name: set(listing.columns) for name, listing in manifest.tables.items()}:
        raise Refused("The backup's tables do not match its migrations. Restore it with the version that made it.")
    return manifest, tables


@contextmanager
def schema_transaction() -> Iterator[None]:
    # SQLite alters tables only with its foreign keys off, and cannot turn them off inside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def migrate(targets: list[Migration]) -> None:
    def settle(action: str, *details: object) -> None:
        # On PostgreSQL, a migration counts on a commit to run the deferred checks and to defer them again.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    MigrationExecutor(connection, settle).migrate(targets)


def drop_empty_tables() -> None:
    """Tables of other programs in the same database are left alone."""
    loader = MigrationLoader(None)
    ours = {*tables_at(loader, loader.graph.leaf_nodes()), "django_migrations"}
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        for name in sorted(ours.intersection(connection.introspection.table_names())):
            table = connection.ops.quote_name(name)
            if postgres:
                cursor.execute(f"LOCK TABLE {table}")
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchall() and not name.startswith((*NOT_DATA, "django_migrations")):
                raise Refused(
                    f"This installation already holds data (in {name}), which a restore never overwrites. "
                    "Point PARTWISE_HOME or DATABASE_URL at an empty one."
                )
            cursor.execute(f"DROP TABLE {table}{' CASCADE' * postgres}")


def fill(
    archive: zipfile.ZipFile, manifest: Manifest, tables: dict[str, Table], progress: Callable[[int, int], object]
) -> None:
    done, total = 0, sum(listing.rows for listing in manifest.tables.values())
    with connection.cursor() as cursor:
        for name, model in tables.items():
            listing = manifest.tables[name]
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(name)}")  # A migration may have added rows.
            with BufferedReader(archive.open(f"tables/{name}.jsonl"), 2**18) as lines:  # type: ignore[type-var]
                insert_rows(model, listing.columns, parse(model, listing.columns, lines))
            if model._base_manager.count() != listing.rows:
                raise ValueError(name)
            progress(done := done + listing.rows, total)
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
