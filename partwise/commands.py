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

    def execute(self, *args: str, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refused as error:
            raise CommandError(str(error)) from error

    def notice(self, message: str) -> None:
        self.stderr.write(message, style_func=str)


@contextmanager
def output_file(path: Path | None, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Standard output, or a file that replaces `path` only once it is whole.

    Others cannot read a private one.
    """
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if path.exists() and not path.is_file():
            # A device or pipe, such as /dev/stdout, must be written to and never replaced.
            with path.open("wb") as device:
                yield device
        else:
            with replacement_for(path, 0o600 if private else 0o666) as file:
                yield file
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def replacement_for(path: Path, mode: int) -> Iterator[IO[bytes]]:
    draft = path.with_name(f"{path.name}.partial")
    draft.unlink(missing_ok=True)  # A draft that was left behind would keep its permissions.
    try:
        with open(draft, "wb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
