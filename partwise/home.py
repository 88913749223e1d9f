"""Where things are: the data folder, the secret key in it, and the files that we ship."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from partwise.errors import Refused

PACKAGE = Path(__file__).parent
# A wheel keeps templates, static files and translations inside this package, a checkout beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent


def data_folder() -> Path:
    folder = os.environ.get("PARTWISE_HOME") or user_data_path("partwise", appauthor=False)
    return Path(folder).expanduser().resolve()


def scratch_file() -> IO[bytes]:
    """It has no name, so no kill can leave it behind. The system's folder may be in memory."""
    return tempfile.TemporaryFile(dir=data_folder())


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file means that processes which start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    key = path.read_text().strip()
    if not key:
        raise Refused(
            f"{path} is empty. Put its content back, or delete it to get a new key. "
            "Researchers then log in again, and no data is lost."
        )
    return key
