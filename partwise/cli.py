"""The `partwise` command: Django's own, on a database that is always up to date."""

import os
import sys

from partwise.home import data_folder

NO_DATABASE = {
    *("help", "version", "check", "spectacular", "makemessages", "compilemessages"),
    # These see to the tables themselves.
    *("migrate", "makemigrations", "showmigrations", "sqlmigrate", "restore"),
}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "partwise.settings"
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command == "demo":
        isolate_demo()

    # Only now, since the settings read the environment.
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands
    from django.db import OperationalError

    try:
        django.setup()
        wants_help = "-h" in sys.argv or "--help" in sys.argv
        needs_tables = command not in NO_DATABASE or sys.argv[1:] == ["migrate"]
        if command in get_commands() and needs_tables and not wants_help:
            from partwise.database import bring_up_to_date

            bring_up_to_date()
        execute_from_command_line(["partwise", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {' '.join(str(error).split())}")
    except BrokenPipeError:
        # A reader such as `head` has seen enough. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)


def isolate_demo() -> None:
    """Keep the demo away from real data and real money, whatever the environment says."""
    os.environ["PARTWISE_HOME"] = str(data_folder() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "PARTWISE_URL", "PROLIFIC_API_TOKEN"):
        os.environ.pop(name, None)
        os.environ.pop(f"{name}_FILE", None)
