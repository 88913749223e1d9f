"""A block's table as CSV."""

from collections.abc import Mapping

from analysis.sections.blocks import ABSENT, Block
from results.exports.csv import csv_lines

FIELDS = ("value", "mean", "sd", "low", "high", "p", "n", "reason")


def as_csv(block: Block) -> str:
    """Unrounded, with a column for each piece of a figure.

    An undefined value is an empty cell beside its reason.
    """
    columns: list[list[object]] = []
    for place, title in enumerate(block.header):
        entries = [None if row[place] is ABSENT else row[place] for row in block.rows]
        figures = [entry if isinstance(entry, Mapping) else {"value": entry} for entry in entries]
        for field in FIELDS:
            if any(field in figure for figure in figures):
                heading = title if field in ("value", "mean") else f"{title} {field}"
                columns.append([heading, *(figure.get(field) for figure in figures)])
    return csv_lines(list(zip(*columns, strict=True))).decode()
