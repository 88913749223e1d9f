"""The main table, folded into one record per annotator, text and experiencer."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from results.exports.table import Kind, Row, Table

SHARED = ("text_id", "annotator", "experiencer", "experiencer_text", "confidence")
SHARED_PROVENANCE = ("round", "batch", "status", "source", "arm", "assignment")


def progressions_table(answers: Table) -> Table:
    columns, shared = answers.columns, [*SHARED, *SHARED_PROVENANCE]
    own = [name for name in columns if name not in shared]
    head, rest = itemgetter(*map(columns.index, shared)), itemgetter(*map(columns.index, own))
    identity = itemgetter(*map(columns.index, ("assignment", "text_id", "experiencer")))
    part = itemgetter(columns.index("part"))

    def chunks() -> Iterator[list[Row]]:
        for chunk in answers.chunks:
            found = defaultdict(list)
            for row in chunk:
                found[identity(row)].append(row)
            yield [
                (*head(rows[0]), [dict(zip(own, rest(row), strict=True)) for row in sorted(rows, key=part)])
                for rows in found.values()
            ]

    kinds: dict[str, Kind] = {name: answers.kinds[name] for name in shared}
    return Table(kinds | {"parts": "records"}, chunks())
