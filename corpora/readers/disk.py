"""What a large import keeps on disk: a file's bytes, and all that has been read from it so far."""

import io
import pickle
import tempfile
import weakref
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

T = TypeVar("T")

# Up to this size, files are read in memory, where they take up to ten times as much.
LARGE_BYTES = 20_000_000
BATCH = 250


def is_large(size: int) -> bool:
    return size > LARGE_BYTES


class OnDisk:
    """An open file, which several readers may read at once. It closes when the last has gone."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        weakref.finalize(self, file.close)

    @classmethod
    def temporary(cls) -> "OnDisk":
        """It has no name, so no kill can leave someone's texts behind."""
        return cls(tempfile.TemporaryFile())

    def __len__(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def append(self, data: bytes) -> None:
        self.file.seek(0, io.SEEK_END)
        self.file.write(data)

    def read(self) -> bytes:
        self.file.seek(0)
        return self.file.read()

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Reader(self), 2**16)


class _Reader(io.RawIOBase):
    def __init__(self, content: OnDisk) -> None:
        self.content, self.position = content, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        self.content.file.seek(self.position)
        data = self.content.file.read(len(view))
        view[: len(data)] = data
        self.position += len(data)
        return len(data)


Content = bytes | OnDisk


def open_bytes(content: Content) -> IO[bytes]:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open()


class Spool(Generic[T]):
    """A list to append to and then to go through. Changes to an item may not last."""

    def __init__(self) -> None:
        self.stored: OnDisk | None = None
        self.stored_batches = 0
        self.latest: list[T] = []
        self.length = 0

    def append(self, item: T, to_disk: bool) -> None:
        self.latest.append(item)
        self.length += 1
        if to_disk and len(self.latest) >= BATCH:
            if self.stored is None:
                self.stored = OnDisk.temporary()
            self.stored.append(pickle.dumps(self.latest))
            self.stored_batches += 1
            self.latest = []

    def batches(self) -> Iterator[list[T]]:
        if self.stored is not None:
            stream = self.stored.open()
            for _ in range(self.stored_batches):
                yield pickle.load(stream)
        yield self.latest

    def __iter__(self) -> Iterator[T]:
        for batch in self.batches():
            yield from batch

    def __len__(self) -> int:
        return self.length
