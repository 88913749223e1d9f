"""The further header rows that survey tools put between the titles and the data."""

from collections.abc import Mapping

from corpora.asking import Question
from corpora.readers.names import bare
from corpora.readers.records import Record
from corpora.readers.times import looks_like_time

MOST_EXTRA_ROWS = 3


def extra_header_rows(first: list[Record], titles: Mapping[str, str]) -> int:
    """How many of a table's first rows plainly belong to its header. Asks if one may."""
    extra = 0
    for count, record in enumerate(first[:MOST_EXTRA_ROWS], 1):
        if _describes_columns(record, first[count:], titles):
            extra = count
    if len(first) > extra + 1 and _breaks_types(first[extra], first[extra + 1 :]):
        record = first[extra]
        shown = ", ".join(cell[:30] for cell in list(filter(None, record.fields.values()))[:4])
        raise Question(
            "header_rows",
            f"{record.where} ({shown}) is unlike the rows below it, and may be part of the header. "
            f"If it is, give --header-rows {extra + 2}, and if not, --header-rows {extra + 1}.",
            {"header_rows": str(extra + 2)},
        )
    return extra


def _describes_columns(record: Record, below: list[Record], titles: Mapping[str, str]) -> bool:
    """It spells titles another way, or has JSON objects where the others have values."""
    cells = {name: cell for name, cell in record.fields.items() if cell}
    objects = [name for name, cell in cells.items() if cell[0] + cell[-1] == "{}"]
    is_usual = any(row.fields.get(name, "").startswith("{") for row in below for name in objects)
    if len(objects) > 1 and 2 * len(objects) > len(cells) and not is_usual:
        return True
    for name, cell in cells.items():
        restates = name in titles and len(cell) < 200 and bare(cell) == bare(name) != ""
        others = [row.fields.get(name, "") for row in below]
        # A speaker column named Agent may well hold "Agent", but then it does so again.
        if restates and len(cells) > 1 and others and cell not in others:
            return True
    return False


def _breaks_types(record: Record, below: list[Record]) -> bool:
    """Whether it lacks a number, a code or a time in every column that holds nothing else."""
    typed = []
    for name in record.fields:
        if all(_is_typed(row.fields.get(name, "")) for row in below):
            typed.append(record.fields[name])
    if any(any(map(str.isdigit, cell)) for cell in typed):
        return False
    # One empty cell says little, unless it is in the first column, where the ids usually are.
    first = next(iter(record.fields))
    lacks_id = all(_is_typed(row.fields.get(first, "")) for row in below)
    return len(typed) > 1 or ((any(typed) or lacks_id) and len(below) > 1)


def _is_typed(cell: str) -> bool:
    is_code = " " not in cell and any(map(str.isdigit, cell))
    return is_code or looks_like_time(cell)
