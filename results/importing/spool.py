"""A file's checked rows, kept on disk so that memory does not grow with them."""

from array import array
from collections.abc import Iterator, Sequence
from typing import IO

import orjson

from results.importing.rows import Origin, Row


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        # Each with its number, in the file's order.
        self.origins: dict[Origin, int] = {}
        # For each row: its origin's number, its text, and where it ends in the file.
        self.origin_of = array("i")
        self.text_of = array("q")
        self.ends = array("q", [0])

    def __len__(self) -> int:
        return len(self.text_of)

    def add(self, row: Row) -> None:
        self.origin_of.append(self.origins.setdefault(row.origin, len(self.origins)))
        self.text_of.append(row.text)
        answer = (row.part, row.experiencer, row.values, row.confidence)
        circumstances = (row.prefilled, row.changed, row.seconds, row.position, row.number)
        self.ends.append(self.ends[-1] + self.file.write(orjson.dumps(answer + circumstances)))

    def chunks(self, origins: Sequence[Origin | None], size: int) -> Iterator[list[Row]]:
        """About `size` rows each. All that one author says about one text is in one chunk.

        `origins` replace the file's own, number for number. None leaves its rows out.
        """
        chunk: list[Row] = []
        for index in self.by_author_and_text(origins):
            origin = origins[self.origin_of[index]]
            if origin is None:
                continue
            text = self.text_of[index]
            if len(chunk) >= size and not continues(chunk[-1], origin, text):
                yield chunk
                chunk = []
            start = self.file.seek(self.ends[index])
            stored = self.file.read(self.ends[index + 1] - start)
            chunk.append(Row(origin, text, *orjson.loads(stored)))
        if chunk:
            yield chunk

    def by_author_and_text(self, origins: Sequence[Origin | None]) -> Sequence[int]:
        """The rows' indexes. Authors, their texts and the rows of each keep the file's order."""
        import numpy as np

        numbers: dict[str | None, int] = {}
        author_of_origin = []
        for origin in origins:
            author = origin.author if origin else None
            author_of_origin.append(numbers.setdefault(author, len(numbers)))
        authors = np.array(author_of_origin)[np.asarray(self.origin_of)]
        pairs = np.asarray(self.text_of) * len(numbers) + authors
        _, first_rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
        return np.lexsort((first_rows[pair_of_row], authors)).data


def continues(row: Row, origin: Origin, text: int) -> bool:
    return row.text == text and row.origin.author == origin.author
