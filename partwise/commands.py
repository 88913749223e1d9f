"""What every management command shares."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from django.core.management.base import BaseCommand, CommandError

from partwise.errors import Refused


class PartwiseCommand(BaseCommand):
    # Checks would import every view, which doubles the start-up time. `partwise check` runs them.
    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refused as error:
            raise CommandError(str(error)) from error

    def notice(self, message: str) -> None:
        self.stderr.write(message, style_func=str)


@contextmanager
def output_file(path: Path | None, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Standard output, or a file that replaces `path` only once it is whole. Others cannot read a private one."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    # A device or pipe, such as /dev/stdout, must be written to and never replaced.
    draft = path if path.exists() and not path.is_file() else path.with_name(f"{path.name}.partial")
    try:
        if draft != path:
            draft.unlink(missing_ok=True)  # A draft that was left behind would keep its permissions.
        with open(draft, "wb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            yield file
            if draft != path:
                file.flush()
                os.fsync(file.fileno())
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft != path:
            draft.unlink(missing_ok=True)
