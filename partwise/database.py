"""Migrating on start-up: wholly or not at all, and safely when several processes start together."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.files import locks
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

MIGRATION_LOCK = 0x70617274
# An app's label, and the migration's name.
Migration = tuple[str, str]


def bring_up_to_date() -> None:
    """In one transaction. By itself, Django records many a migration only after it has committed,
    and a kill between the two leaves a database that no version can open.
    """
    with migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            with schema_transaction():
                upgrade()


def upgrade() -> None:
    migrate(MigrationLoader(None).graph.leaf_nodes())
    ContentType.objects.clear_cache()
    # With nothing left to apply, this adds the content types and permissions of newer models.
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def migrate(targets: list[Migration]) -> None:
    def settle(action: str, *details: object) -> None:
        # On PostgreSQL, a migration counts on a commit to run the deferred checks.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    MigrationExecutor(connection, settle).migrate(targets)


@contextmanager
def schema_transaction() -> Iterator[None]:
    # SQLite alters tables only with its foreign keys off, which cannot change in a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        with open(settings.PARTWISE_HOME / "migration.lock", "w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
