"""What an encoder has made of its inputs, kept on the worker from run to run."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from huggingface_hub import try_to_load_from_cache


class VectorStore:
    """One encoder's vectors, as bytes. An input goes by any string that describes it in full."""

    def __init__(self, database: sqlite3.Connection, encoder: str) -> None:
        self.database, self.encoder = database, encoder

    def look_up(self, inputs: Iterable[str]) -> dict[str, bytes]:
        identity, vectors = _identity(self.encoder), {}
        for given in inputs:
            query = "SELECT vector FROM vectors WHERE key = ?"
            if found := self.database.execute(query, [_key(identity, given)]).fetchone():
                vectors[given] = found[0]
        return vectors

    def remember(self, vectors: Mapping[str, bytes]) -> None:
        # Asked again, because an encoder has no identity until it has been downloaded.
        identity = _identity(self.encoder)
        rows = [(_key(identity, given), vector) for given, vector in vectors.items()]
        with self.database:
            self.database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


@contextmanager
def open_store(cache: Path, encoder: str) -> Iterator[VectorStore]:
    cache.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache / "embeddings.sqlite3", timeout=60)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        yield VectorStore(database, encoder)


def _identity(encoder: str) -> str:
    """Changes whenever the weights do: a folder's files, or the hub's revision."""
    if Path(encoder).is_dir():
        files = sorted(Path(encoder).resolve().iterdir())
        return str([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    try:
        return str(try_to_load_from_cache(encoder, "config.json"))
    except ValueError:
        return ""


def _key(identity: str, given: str) -> bytes:
    return hashlib.sha256(f"{identity}\n{given}".encode()).digest()
