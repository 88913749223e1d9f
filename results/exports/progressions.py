"""The main table, folded into one record per annotator, text and experiencer."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from annotation.protocols.schema import Protocol
from results.exports.columns import OF_DESIGN, own_column
from results.exports.table import Kind, Row, Table, records_of

# The columns that all rows of a progression share. The others go into its `parts`.
SHARED = (
    *("text_id", "annotator", "experiencer", "experiencer_text", "confidence"),
    *("round", "batch", "status", "source", "arm", "assignment"),
)
IDENTITY = ("assignment", "text_id", "experiencer")


def progressions_table(answers: Table, protocol: Protocol) -> Table:
    shared = [*SHARED, *(own_column(protocol, name) for name in OF_DESIGN)]
    kinds: dict[str, Kind] = {name: answers.kinds[name] for name in shared}
    return Table(kinds | {"parts": "records"}, folded(answers, shared))


def folded(answers: Table, shared: list[str]) -> Iterator[list[Row]]:
    position = answers.columns.index
    varying = [name for name in answers.columns if name not in shared]
    shared_cells = itemgetter(*map(position, shared))
    varying_cells = itemgetter(*map(position, varying))
    identity = itemgetter(*map(position, IDENTITY))
    part = itemgetter(position("part"))

    for chunk in answers.chunks:
        progressions = defaultdict(list)
        for row in chunk:
            progressions[identity(row)].append(row)
        lines: list[Row] = []
        for rows in progressions.values():
            in_order = [varying_cells(row) for row in sorted(rows, key=part)]
            lines.append((*shared_cells(rows[0]), records_of(varying, in_order)))
        yield lines
