"""The main table, folded into one record per annotator, text and experiencer."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from results.exports.table import Kind, Row, Table, records_of

# The columns that all rows of a progression share. The others go into its `parts`.
SHARED = (
    *("text_id", "annotator", "experiencer", "experiencer_text", "confidence"),
    *("round", "batch", "status", "source", "arm", "assignment"),
)
IDENTITY = ("assignment", "text_id", "experiencer")


def progressions_table(answers: Table) -> Table:
    kinds: dict[str, Kind] = {name: answers.kinds[name] for name in SHARED}
    return Table(kinds | {"parts": "records"}, folded(answers))


def folded(answers: Table) -> Iterator[list[Row]]:
    position = answers.columns.index
    varying = [name for name in answers.columns if name not in SHARED]
    shared_cells = itemgetter(*map(position, SHARED))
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
