"""What a large import keeps on disk: a file's bytes, and all that has been read from it so far."""

import io
import pickle
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, Generic, TypeVar

from partwise.home import scratch_file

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
        return cls(scratch_file())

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


class Groups(Generic[T]):
    """Items by their keys, of which only one stretch is in memory at a time.

    A stretch has the groups that begin among the first `length` items, or else among the next.
    """

    def __init__(self, length: int) -> None:
        self.length, self.count = length, 0
        self.spools: dict[int, Spool[tuple[str, T]]] = defaultdict(Spool)
        self.stretch_of: dict[str, int] = {}

    def add(self, key: str, item: T, to_disk: bool) -> None:
        stretch = self.stretch_of.setdefault(key, self.count // self.length)
        self.spools[stretch].append((key, item), to_disk)
        self.count += 1

    def has_repeats(self) -> bool:
        return len(self.stretch_of) < self.count

    def take_stretches(self) -> Iterator[dict[str, list[T]]]:
        self.stretch_of.clear()
        for stretch in list(self.spools):
            yield grouped(self.spools.pop(stretch))


def grouped(items: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    """The items of a key need not be next to each other."""
    groups: dict[str, list[T]] = defaultdict(list)
    for key, item in items:
        groups[key].append(item)
    return groups
