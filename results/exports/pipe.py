import io
from typing import Any


class Pipe(io.RawIOBase):
    """A file for a library to write to, which we empty as it fills."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(self.pieces[-1])

    def take(self) -> bytes:
        data, self.pieces = b"".join(self.pieces), []
        return data
