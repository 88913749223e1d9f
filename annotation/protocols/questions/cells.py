"""Reading one cell of an imported file. A wrong one raises Refused, and the caller adds the row."""

import re
from collections.abc import Collection

from corpora.readers.fields import as_list, identifier, scalar
from partwise.errors import Refused

Cell = str | int | float | bool | list["Cell"] | dict[str, "Cell"] | None

# As R, pandas and spreadsheets write a missing value.
MISSING = ("", "na", "n/a", "#n/a", "nan", "<na>", "null")
GROUPED = re.compile(r"[1-9]\d{0,2},\d{3}(\.\d+)?")
# The answer that none of the options applies. No option can have this key, and it reads as JSON.
NO_CHOICE = "[]"


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in MISSING)


def number(cell: Cell, what: str, low: float, high: float, *, whole: bool = False) -> float | None:
    if is_missing(cell):
        return None
    written = scalar(cell, what)
    if high >= 1000 and GROUPED.fullmatch(written):
        raise Refused(
            f"{what} is {written}, where the comma may group thousands. "
            "Remove it, or use a decimal point."
        )
    try:
        value = float(written.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = float("nan")
    if not low <= value <= high or (whole and not value.is_integer()):
        kind = "a whole number" if whole else "a number"
        raise Refused(f"{what} is {cell!s:.40}, but must be {kind} from {low:,} to {high:,}.")
    return int(value) if value.is_integer() else value


def whole_number(cell: Cell, what: str, low: int, high: int) -> int | None:
    value = number(cell, what, low, high, whole=True)
    return None if value is None else int(value)


def word(cell: Cell, what: str, allowed: Collection[str]) -> str:
    """One of `allowed`, or "" if the cell is empty."""
    found = "" if is_missing(cell) else identifier(cell).lower()
    if found and found not in allowed:
        raise Refused(f"{what} is {cell!s:.40}, but must be one of {', '.join(allowed)}.")
    return found


def several(cell: Cell) -> list[Cell]:
    listed = as_list(cell, expected=False)
    if listed is None:
        listed = [each.strip() for each in cell.split("|")] if isinstance(cell, str) else [cell]
    return [each for each in listed if each not in (None, "")]
