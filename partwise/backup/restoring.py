"""Restoring a backup into an empty installation, wholly or not at all."""

import zipfile
import zlib
from io import BufferedReader
from typing import IO

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from partwise.backup.manifest import FORMAT, MANIFEST, Manifest, Version, file_of
from partwise.backup.tables import Table, parse, stored_fields, tables_at
from partwise.bulk import insert_rows, refresh_statistics
from partwise.database import migrate, migration_lock, schema_transaction, upgrade
from partwise.errors import Refused
from partwise.jobs.models import UNFINISHED, Job
from partwise.progress import Progress, quietly

# These fill up in an installation that nobody has used yet.
NOT_DATA = (
    *("django_migrations", "django_content_type", "django_session"),
    *("auth_permission", "auth_group", "jobs_", "axes_"),
)
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError),
    *(LookupError, TypeError, ValueError, ValidationError),
)
NEWER = "The backup comes from a newer version of Partwise. Upgrade, then restore it."


def restore(file: IO[bytes], progress: Progress = quietly) -> Manifest:
    """The tables are built as the backup had them, filled, and migrated, all in one transaction."""
    try:
        with zipfile.ZipFile(file) as archive, migration_lock():
            manifest, tables = read_manifest(archive)
            with schema_transaction():
                drop_empty_tables()
                migrate(manifest.migrations)
                fill(archive, manifest, tables, progress)
                upgrade()
                fail_unfinished_jobs()
    except DAMAGE as error:
        raise Refused(
            "The file is cut short, damaged, or no Partwise backup. Nothing was restored."
        ) from error
    except (DataError, IntegrityError) as error:
        raise Refused(
            f"The database refused the backup, and nothing was restored: {error}"
        ) from error
    return manifest


def read_manifest(archive: zipfile.ZipFile) -> tuple[Manifest, dict[str, Table]]:
    with archive.open(MANIFEST) as member:
        text = member.read(50_000_000)
    if Version.model_validate_json(text).format > FORMAT:
        raise Refused(NEWER)
    manifest = Manifest.model_validate_json(text)
    loader = MigrationLoader(None)
    if not all(migration in loader.graph.nodes for migration in manifest.migrations):
        raise Refused(NEWER)
    tables = tables_at(loader, manifest.migrations)
    expected = {name: column_names(model) for name, model in tables.items()}
    listed = {name: set(listing.columns) for name, listing in manifest.tables.items()}
    if not tables or expected != listed:
        raise Refused(
            "The backup's tables do not match its migrations. "
            "Restore it with the version that made it."
        )
    return manifest, tables


def column_names(model: Table) -> set[str]:
    return {field.name for field in stored_fields(model)}


def fail_unfinished_jobs() -> None:
    """Since the backup was made, such a job may have run, and perhaps paid someone."""
    Job.objects.filter(state__in=UNFINISHED).update(
        state=Job.State.FAILED,
        finished_at=timezone.now(),
        error="It was unfinished in a restored backup.",
    )


def drop_empty_tables() -> None:
    """Tables of other programs in the same database are left alone."""
    loader = MigrationLoader(None)
    ours = {*tables_at(loader, loader.graph.leaf_nodes()), "django_migrations"}
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        for name in sorted(ours.intersection(connection.introspection.table_names())):
            table = connection.ops.quote_name(name)
            if postgres:  # Or someone could add a row between the look and the drop.
                cursor.execute(f"LOCK TABLE {table}")
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchall() and not name.startswith(NOT_DATA):
                raise Refused(
                    f"This installation already holds data (in {name}), which a restore never "
                    "overwrites. Point PARTWISE_HOME or DATABASE_URL at an empty one."
                )
            cursor.execute(f"DROP TABLE {table} CASCADE" if postgres else f"DROP TABLE {table}")


def fill(
    archive: zipfile.ZipFile, manifest: Manifest, tables: dict[str, Table], progress: Progress
) -> None:
    done = 0
    with connection.cursor() as cursor:
        for name, model in tables.items():
            listing = manifest.tables[name]
            # A migration may have added rows.
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(name)}")
            # zipfile's own reading of lines is slow on long ones.
            with BufferedReader(archive.open(file_of(name)), 2**18) as lines:  # type: ignore[type-var]
                insert_rows(model, listing.columns, parse(model, listing.columns, lines))
            if model._base_manager.count() != listing.rows:
                raise ValueError(f"{name} has other rows than the manifest lists")
            done += listing.rows
            progress(done, manifest.rows, "Restoring")
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
    refresh_statistics(tables.values())
